#include "packages/ini.hpp"

#include <iconv.h>

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"

namespace rabbet::packages {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool same_name(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

/// As Windows PowerShell's ">" writes text, and Notepad's "Unicode".
std::string from_utf16(std::string wide) {
  std::string text(2 * wide.size(), '\0');
  char* from = wide.data();
  char* to = text.data();
  std::size_t unread = wide.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread != 0) invalid_input("it is not valid UTF-16");
  return text.substr(0, text.size() - room);
}

std::string unquoted(std::string_view value) {
  const bool is_quoted = value.size() >= 2 && value.starts_with('"') && value.ends_with('"');
  return std::string(is_quoted ? value.substr(1, value.size() - 2) : value);
}

}  // namespace

Ini::Ini(const std::filesystem::path& path) {
  std::string text = read_file(path);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = from_utf16(text);
  if (text.find('\0') != std::string::npos)
    invalid_input("it is neither UTF-8, nor UTF-16 with a byte-order mark");
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());

  std::string section;
  int number = 0;
  for (const std::string& whole : split(text, text.find('\n') != std::string::npos ? '\n' : '\r')) {
    ++number;
    const std::string_view line = trim(std::string_view(whole).substr(0, whole.find('#')));
    if (line.starts_with('[') && line.ends_with(']')) {
      section = trim(line.substr(1, line.size() - 2));
    } else if (const auto equals = line.find('='); equals != std::string_view::npos) {
      entries_.push_back({section, std::string(trim(line.substr(0, equals))),
                          unquoted(trim(line.substr(equals + 1))), number});
    }
  }
}

const Ini::Entry* Ini::find(std::string_view section, std::string_view key) const {
  const Entry* found = nullptr;
  for (const Entry& entry : entries_) {
    if (!same_name(entry.key, key) || (!section.empty() && !same_name(entry.section, section))) continue;
    if (found != nullptr && found->value != entry.value)
      invalid_input("lines {} and {} give {} different values", found->line, entry.line, key);
    found = &entry;
  }
  return found;
}

}  // namespace rabbet::packages
