#include <locale>
#include <unordered_set>

#include "operators.hpp"
#include "strings.hpp"

namespace rabbet::builtin {
namespace {

using namespace plugin;

enum class Case : std::uint8_t { Unchanged, Lower, Upper };

Case case_of(const NodeContext& context) {
  const auto action = context.attribute<std::string>("case_change_action", "NONE");
  if (action == "NONE") return Case::Unchanged;
  if (action != "LOWER" && action != "UPPER")
    fail(RABBET_INVALID_MODEL, "expected NONE, LOWER or UPPER as 'case_change_action', not '", action, "'");
  return action == "LOWER" ? Case::Lower : Case::Upper;
}

/// Character by character, by Unicode's rules. They hold whichever locales the machine has installed.
std::string in_case(std::string_view text, Case wanted) {
  if (wanted == Case::Unchanged) return std::string(text);
  static const std::locale unicode("C.UTF-8");
  const auto& utf8 = std::use_facet<std::codecvt<wchar_t, char, std::mbstate_t>>(unicode);
  const auto& letters = std::use_facet<std::ctype<wchar_t>>(unicode);

  std::mbstate_t state{};
  std::vector<wchar_t> wide(text.size() + 1);
  const char* read = nullptr;
  wchar_t* end = nullptr;
  if (utf8.in(state, text.begin(), text.end(), read, wide.data(), &wide.back(), end) !=
          std::codecvt_base::ok ||
      std::mbsinit(&state) == 0)
    fail(RABBET_INVALID_INPUT, "'", text, "' is not UTF-8");
  wanted == Case::Lower ? letters.tolower(wide.data(), end) : letters.toupper(wide.data(), end);

  std::vector<char> changed((text.size() * utf8.max_length()) + 1);
  const wchar_t* converted = nullptr;
  char* written = nullptr;
  utf8.out(state, wide.data(), end, converted, changed.data(), &changed.back(), written);
  return {changed.data(), written};
}

void shape(const ShapeContext& context) {
  case_of(context);
  const auto locale = context.attribute<std::string>("locale", "");
  if (locale.starts_with("tr") || locale.starts_with("az"))
    fail(RABBET_UNSUPPORTED, "the locale '", locale, "', which has its own rules for the letter i");
  Shape x = shape_of_strings(context, 0);
  context.require(x.size() == 1 || (x.size() == 2 && context.expect(equal(x[0], 1))),
                  "expected the shape [C] or [1, C], not ", x);
  x.back() = max(x.back(), 1);
  context.set_output(0, RABBET_UTF8, x);
  context.count_axis(0, x.size() - 1);
}

void run(const KernelContext& context) {
  const Case wanted = case_of(context);
  const Case compared = context.attribute<bool>("is_case_sensitive", false) ? Case::Unchanged : Case::Lower;
  std::unordered_set<std::string> stopwords;
  for (const std::string& word : context.attribute("stopwords", std::optional(std::vector<std::string>())))
    stopwords.insert(in_case(word, compared));

  auto* const y = context.write<const char*>(0);
  std::int64_t count = 0;
  for (const std::string_view word : read_strings(context, 0)) {
    if (!stopwords.contains(in_case(word, compared))) y[count++] = context.keep(in_case(word, wanted));
  }
  if (count == 0) y[count++] = context.keep("");
  context.set_count(count);
}

constexpr std::array attributes{"case_change_action", "is_case_sensitive", "locale", "stopwords"};

}  // namespace

constexpr RabbetOperator string_normalizer =
    on_one_block<shape, run>("StringNormalizer", only_x, only_y, attributes);

}  // namespace rabbet::builtin
