#pragma once

// The phases that see real sizes: parsing, tiling and kernels.

#include <cstring>
#include <functional>
#include <numeric>
#include <type_traits>

#include "rabbet/plugin/context.hpp"

namespace rabbet::plugin {

/// What may cross the library's boundary as bytes.
template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>;

template <Plain T>
T from_bytes(const void* bytes, std::size_t size, std::string_view what) {
  if (size < sizeof(T)) fail(RABBET_FAILED, "the ", what, " has ", size, " bytes, not ", sizeof(T));
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

inline std::int64_t product(std::span<const std::int64_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies());
}

/// An element of an input of strings.
inline std::string_view text_of(const char* element) { return element != nullptr ? element : ""; }

class Argument {
 public:
  explicit Argument(const RabbetArgument* raw) : raw_(raw) {}

  RabbetDType dtype() const { return raw_->dtype; }
  std::span<const std::int64_t> shape() const { return {raw_->shape, raw_->rank}; }
  std::string_view format() const { return raw_->format; }
  std::span<const std::int64_t> stored_shape() const { return {raw_->stored_shape, raw_->stored_rank}; }
  std::string_view stored_format() const { return raw_->stored_format; }
  std::int64_t element_count() const { return product(shape()); }

  /// The elements of an input that is RABBET_NEEDED. T must suit the dtype.
  template <Plain T>
  std::span<const T> values() const {
    if (raw_->values == nullptr && element_count() > 0)
      fail(RABBET_INVALID_INPUT, "the elements of input ", raw_->index, " are not known");
    return {static_cast<const T*>(raw_->values), static_cast<std::size_t>(element_count())};
  }

 private:
  const RabbetArgument* raw_;
};

class ParseContext : public Context {
 public:
  using Raw = RabbetParseContext;

  explicit ParseContext(Raw* raw) : Context(raw->host), raw_(raw) {}

  std::string_view type() const { return raw_->type; }
  std::string_view text() const { return raw_->text; }
  const RabbetPlatform& platform() const { return *raw_->platform; }

  void set_compile_info(const Plain auto& info) const {
    check(raw_->set_compile_info(raw_, &info, sizeof info));
  }

 private:
  Raw* raw_;
};

/// Inputs and outputs go by their place in the operator's declaration, whichever of them are left out.
class CallContext : public NodeContext {
 public:
  CallContext(RabbetHost* host, const RabbetCall* call) : NodeContext(host, call->node), call_(call) {}

  /// 0 for an optional one that is left out.
  std::size_t input_instances(std::size_t index) const { return count_instances(inputs(), index); }
  std::size_t output_instances(std::size_t index) const { return count_instances(outputs(), index); }

  Argument input(std::size_t index, std::size_t instance = 0) const {
    return Argument(inputs()[position_of(inputs(), index, instance)]);
  }
  Argument output(std::size_t index, std::size_t instance = 0) const {
    return Argument(outputs()[position_of(outputs(), index, instance)]);
  }

 protected:
  std::span<const RabbetArgument* const> inputs() const { return {call_->inputs, call_->input_count}; }
  std::span<const RabbetArgument* const> outputs() const { return {call_->outputs, call_->output_count}; }

 private:
  const RabbetCall* call_;
};

class TilingContext : public CallContext {
 public:
  using Raw = RabbetTilingContext;

  explicit TilingContext(Raw* raw) : CallContext(raw->host, raw->call), raw_(raw) {}

  const RabbetPlatform& platform() const { return *raw_->platform; }
  template <Plain T>
  T compile_info() const {
    return from_bytes<T>(raw_->compile_info, raw_->compile_info_size, "compile info");
  }

  void set_key(std::uint64_t key) const { raw_->key = key; }
  void set_block_count(std::int64_t count) const { raw_->block_count = count; }
  void append_data(const Plain auto& data) const { check(raw_->append_data(raw_, &data, sizeof data)); }
  /// Room for `count` elements of type T. Workspaces are numbered in the order in which they are added.
  template <Plain T = char>
  void add_workspace(std::int64_t count) const {
    std::int64_t bytes = 0;
    if (__builtin_mul_overflow(count, sizeof(T), &bytes))
      fail(RABBET_OUT_OF_MEMORY, "a workspace is too large");
    check(raw_->add_workspace(raw_, bytes));
  }

 private:
  Raw* raw_;
};

class KernelContext : public CallContext {
 public:
  using Raw = RabbetKernelContext;

  explicit KernelContext(Raw* raw) : CallContext(raw->host, raw->call), raw_(raw) {}

  std::int64_t block() const { return raw_->block; }
  std::int64_t block_count() const { return raw_->block_count; }

  struct Range {
    std::int64_t begin, end;
  };
  /// This block's part of `count` items that are dealt out evenly.
  Range share_of(std::int64_t count) const {
    const auto start = [&](std::int64_t i) {
      return count / block_count() * i + std::min(i, count % block_count());
    };
    return {start(block()), start(block() + 1)};
  }

  template <Plain T>
  T data() const {
    return from_bytes<T>(raw_->data, raw_->data_size, "tiling data");
  }

  template <class T>
  const T* read(std::size_t index, std::size_t instance = 0) const {
    return static_cast<const T*>(raw_->inputs[position_of(inputs(), index, instance)]);
  }
  template <class T>
  T* write(std::size_t index, std::size_t instance = 0) const {
    return static_cast<T*>(raw_->outputs[position_of(outputs(), index, instance)]);
  }
  template <Plain T>
  T* workspace(std::size_t number = 0) const {
    if (number >= raw_->workspace_count) fail(RABBET_FAILED, "the tiling added no workspace ", number);
    return reinterpret_cast<T*>(raw_->workspace + raw_->workspace_offsets[number]);
  }

  /// A copy of the text that may be written to an output of strings.
  const char* keep(std::string_view text) const {
    const char* kept = raw_->keep_string(raw_, text.data(), text.size());
    check(kept != nullptr ? RABBET_OK : RABBET_FAILED);
    return kept;
  }

  /// How much of the axes that the shape function gave to `count_axis` is filled.
  void set_count(std::int64_t count, std::size_t counter = 0) const { raw_->counts[counter] = count; }

 private:
  Raw* raw_;
};

}  // namespace rabbet::plugin
