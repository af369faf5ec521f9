#include "cli/npy.hpp"

#include <fmt/format.h>

#include <cstring>
#include <system_error>

#include "base/checked.hpp"
#include "base/dtype.hpp"
#include "base/git_lfs.hpp"
#include "base/mapped_file.hpp"
#include "base/tensor.hpp"
#include "base/text.hpp"
#include "cli/sizes.hpp"
#include "cli/write_file.hpp"

// A file is the magic string, two bytes of version, the length of a header, the header, and the elements. The
// header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }

namespace rabbet::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t version_size = 2;

/// A descr without its byte order, such as "f4".
std::string type_code(DType dtype) {
  if (dtype == DType::BF16) return "V2";
  if (dtype == DType::Bool) return "b1";
  if (is_opaque(dtype)) return "";
  return fmt::format("{}{}", name_of(dtype).front(), size_of(dtype));
}

struct Header {
  DType dtype = DType::F32;
  bool big_endian = false;
  bool fortran_order = false;
  Dims shape;
};

/// The header from the value of this key on, or nothing.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  return header.substr(std::min(header.find_first_not_of(": ", colon), header.size()));
}

/// What lies between the first character and `close`, if the first is `open`.
std::optional<std::string_view> enclosed(std::string_view text, char open, char close) {
  const std::size_t end = text.find(close, 1);
  if (!text.starts_with(open) || end == std::string_view::npos) return std::nullopt;
  return text.substr(1, end - 1);
}

Header parse_header(std::string_view text, std::string_view label) {
  const std::string_view type = value_of(text, "descr");
  const std::string_view descr = enclosed(type, '\'', '\'').value_or(enclosed(type, '"', '"').value_or(""));
  const std::string_view code = descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  const auto dtype = std::ranges::find(all_dtypes(), code, type_code);
  if (code.empty() || dtype == all_dtypes().end())
    invalid_input("{}: its dtype is '{}'; expected bool, or integers or floats of 8 to 64 bits", label,
                  descr);

  const std::string_view order = value_of(text, "fortran_order");
  const std::optional<std::string_view> sizes = enclosed(value_of(text, "shape"), '(', ')');
  const std::optional<Dims> shape = sizes ? parse_sizes(*sizes, ',') : std::nullopt;
  if (!shape || !(order.starts_with("True") || order.starts_with("False")))
    invalid_input("{}: its header is damaged; expected an order and a shape of up to {} axes", label,
                  Dims::max_rank);
  return {.dtype = *dtype,
          .big_endian = descr.starts_with('>'),
          .fortran_order = order.starts_with("True"),
          .shape = *shape};
}

Tensor swap_bytes(const Tensor& tensor) {
  Tensor swapped = dense_copy(tensor);
  auto* bytes = static_cast<std::byte*>(swapped.data);
  const std::int64_t size = size_of(tensor.dtype);
  for (std::int64_t at = 0, end = tensor.byte_count(); at < end; at += size)
    std::reverse(bytes + at, bytes + at + size);
  return swapped;
}

Dims reversed(Dims dims) {
  std::reverse(dims.values.begin(), dims.values.begin() + dims.size());
  return dims;
}

}  // namespace

Tensor decode_npy(std::string_view bytes, std::shared_ptr<const void> owner, std::string_view label) {
  if (is_lfs_pointer(bytes)) invalid_input("{}: {}; {}", label, lfs_problem, lfs_mend);
  if (!bytes.starts_with(magic)) invalid_input("{}: it is not an array; expected NumPy's .npy format", label);
  const auto take = [&](std::size_t count, std::string_view what) {
    if (bytes.size() < count)
      invalid_input("{}: it is truncated; expected {} bytes of {}, found {}", label, count, what,
                    bytes.size());
    const std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
  };
  const char major_version = take(magic.size() + version_size, "version")[magic.size()];
  const std::string_view length = take(major_version == 1 ? 2 : 4, "header length");
  std::uint32_t header_size = 0;
  std::memcpy(&header_size, length.data(), length.size());
  const Header header = parse_header(take(header_size, "header"), label);

  Tensor tensor = Tensor::borrow(header.dtype, header.shape, bytes.begin());
  take(tensor.byte_count(), "elements");
  tensor.owner = std::move(owner);
  if (header.big_endian) tensor = swap_bytes(tensor);
  if (header.fortran_order) tensor.strides = reversed(dense_strides(reversed(tensor.shape)));
  return tensor;
}

std::string encode_npy(const Tensor& tensor) {
  if (is_opaque(tensor.dtype)) unsupported("{} in a .npy file", name_of(tensor.dtype));
  std::string header =
      fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}", type_code(tensor.dtype),
                  fmt::join(tensor.shape, ", "), tensor.shape.size() == 1 ? "," : "");
  constexpr std::int64_t prefix_size = magic.size() + version_size + 2;
  constexpr std::int64_t alignment = 64;
  header.resize(round_up(prefix_size + std::ssize(header) + 1, alignment) - prefix_size, ' ');
  header.back() = '\n';

  std::string file(magic);
  file += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  file += header;
  file.append(static_cast<const char*>(tensor.data), tensor.byte_count());
  return file;
}

Tensor read_npy(const std::filesystem::path& path) {
  try {
    const auto file = std::make_shared<const MappedFile>(path);
    return decode_npy(as_text(file->bytes()), file, path.string());
  } catch (const std::system_error& error) {
    invalid_input("{}: cannot read the file: {}", path.string(), error.code().message());
  }
}

void write_npy(const std::filesystem::path& path, const Tensor& tensor) {
  write_file(path, encode_npy(tensor));
}

}  // namespace rabbet::cli
