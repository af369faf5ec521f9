#pragma once

#include <charconv>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace rabbet {

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Nothing unless all of the text is one number that a T holds.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::string_view trim(std::string_view text);
/// Keeps empty parts, so there is always at least one.
std::vector<std::string> split(std::string_view text, char separator);
std::string replace_all(std::string text, std::string_view mark, std::string_view replacement);

/// A file that cannot be read is invalid input.
std::string read_file(const std::filesystem::path& path);

}  // namespace rabbet
