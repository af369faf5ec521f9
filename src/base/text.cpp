#include "base/text.hpp"

#include "base/error.hpp"
#include "base/mapped_file.hpp"

namespace rabbet {

std::string_view trim(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

std::string replace_all(std::string text, std::string_view mark, std::string_view replacement) {
  for (auto at = text.find(mark); at != std::string::npos; at = text.find(mark, at + replacement.size()))
    text.replace(at, mark.size(), replacement);
  return text;
}

std::string read_file(const std::filesystem::path& path) {
  try {
    const MappedFile file(path);
    return std::string(as_text(file.bytes()));
  } catch (const std::system_error& error) {
    invalid_input("cannot read '{}': {}", path.string(), error.code().message());
  }
}

}  // namespace rabbet
