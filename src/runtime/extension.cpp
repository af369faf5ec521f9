#include "runtime/extension.hpp"

#include <bit>
#include <unordered_map>

#include "base/checked.hpp"
#include "base/tensor.hpp"
#include "runtime/fork_safe_mutex.hpp"

namespace rabbet::runtime {
namespace {

/// A buffer is never much more than twice its contents, and a long one moves once in so many rows.
constexpr std::int64_t least_row_step = 4;
constexpr std::int64_t most_row_step = 256;

struct Buffer {
  std::weak_ptr<const void> owner;
  DType dtype;
  Dims capacity;
  int axis;
  std::int64_t used_rows;  ///< The high-water mark.
};

/// Buffers are found by their address, which is all that survives the trip through another library's array.
struct Buffers {
  ForkSafeMutex mutex;
  std::unordered_map<const void*, Buffer> by_address;
};

/// Never destroyed: an output may outlive the static destructors.
Buffers& buffers() {
  static auto* const all = new Buffers;
  return *all;
}

struct Release {
  void operator()(const void* address) const {
    const std::scoped_lock lock(buffers().mutex);
    buffers().by_address.erase(address);
  }

  std::shared_ptr<const void> memory;
  bool is_shared;
};

/// Whether `past` is all the rows of `longer` that come before the new ones, if they start at one address.
bool is_start_of(const Tensor& past, const Tensor& longer) {
  for (std::size_t axis = 0; axis < past.shape.size(); ++axis) {
    if (past.shape[axis] != 1 && past.strides[axis] != longer.strides[axis]) return false;
  }
  return true;
}

/// The owner of the buffer that `past` fills up to its mark, with the mark raised. Of several callers only
/// the first gets it.
std::shared_ptr<const void> claim_rows(const Tensor& past, const Buffer& wanted) {
  const std::scoped_lock lock(buffers().mutex);
  const auto found = buffers().by_address.find(past.data);
  if (found == buffers().by_address.end()) return nullptr;
  Buffer& buffer = found->second;
  if (buffer.dtype != wanted.dtype || buffer.capacity != wanted.capacity || buffer.axis != wanted.axis ||
      buffer.used_rows != past.shape[wanted.axis])
    return nullptr;
  buffer.used_rows = wanted.used_rows;
  return buffer.owner.lock();
}

}  // namespace

bool is_extended(const Tensor& tensor) {
  const std::scoped_lock lock(buffers().mutex);
  return buffers().by_address.contains(tensor.data);
}

bool is_shared(const Tensor& output) {
  const auto* release = std::get_deleter<Release>(output.owner);
  return release != nullptr && release->is_shared;
}

std::int64_t choose_row_step(std::span<const Extension> extensions, std::span<const Tensor> inputs) {
  bool is_fed_back = false;
  std::int64_t step = most_row_step;
  for (const Extension& extension : extensions) {
    const Tensor& past = inputs[extension.input];
    is_fed_back = is_fed_back || is_extended(past);
    step = std::clamp(past.shape[extension.axis], least_row_step, step);
  }
  return is_fed_back ? static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(step)) : 1;
}

Tensor make_room(const Tensor& past, const Dims& shape, int axis, std::int64_t row_step) {
  const bool shares = row_step > 1;
  Buffer buffer{.dtype = past.dtype, .capacity = shape, .axis = axis, .used_rows = shape[axis]};
  buffer.capacity[axis] = round_up(shape[axis], row_step);
  Tensor output{past.dtype, shape, dense_strides(buffer.capacity), past.data};
  if (shares && is_start_of(past, output)) output.owner = claim_rows(past, buffer);
  if (output.owner) return output;

  Tensor whole = Tensor::allocate(past.dtype, buffer.capacity);
  output.data = whole.data;
  output.owner = {whole.data, Release{std::move(whole.owner), shares}};
  // What is not shared is the caller's to write to, and so is never handed out again.
  if (shares) buffer.owner = output.owner;
  const std::scoped_lock lock(buffers().mutex);
  buffers().by_address.emplace(output.data, std::move(buffer));
  return output;
}

void copy_past(const Tensor& past, Tensor output) {
  output.shape = past.shape;
  if (output.data != past.data) copy_elements(past, output);
}

}  // namespace rabbet::runtime
