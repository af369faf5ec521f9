#include "cli/sizes.hpp"

#include <charconv>

namespace rabbet::cli {

std::optional<Dims> parse_sizes(std::string_view text, char separator) {
  const auto skip_spaces = [&] { text.remove_prefix(std::min(text.find_first_not_of(' '), text.size())); };
  Dims shape;
  std::int64_t most_bytes = sizeof(std::int64_t);
  for (skip_spaces(); !text.empty(); skip_spaces()) {
    std::int64_t size = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), size);
    if (error != std::errc() || size < 0 || shape.size() == Dims::max_rank) return std::nullopt;
    if (__builtin_mul_overflow(most_bytes, std::max<std::int64_t>(size, 1), &most_bytes)) return std::nullopt;
    shape.push_back(size);
    text = {end, text.end()};
    if (text.empty()) break;
    if (text.front() != separator) return std::nullopt;
    text.remove_prefix(1);
  }
  return shape;
}

}  // namespace rabbet::cli
