#include <unordered_map>

#include "operators.hpp"
#include "strings.hpp"

namespace rabbet::builtin {
namespace {

using namespace plugin;
using Ints = std::vector<std::int64_t>;
using Words = std::vector<std::string>;  ///< An integer token is its digits.

Words words_of(const auto& tokens) {
  Words words;
  for (const auto token : tokens) words.push_back(std::to_string(token));
  return words;
}

/// The n-gram of every `step`th word from `first` on. No word holds the zero that ends each.
std::string gram_of(const Words& words, std::int64_t first, std::int64_t length, std::int64_t step = 1) {
  std::string gram;
  for (std::int64_t i = 0; i < length; ++i) gram.append(words[first + (i * step)]).push_back('\0');
  return gram;
}

Words pool_of(const NodeContext& context, RabbetDType dtype) {
  return dtype == RABBET_UTF8 ? context.attribute<Words>("pool_strings")
                              : words_of(context.attribute<Ints>("pool_int64s"));
}

/// Where the pool's n-grams of each length start, and then where it ends.
Ints bounds_of(const NodeContext& context, const Words& pool) {
  Ints bounds = context.attribute<Ints>("ngram_counts");
  bounds.push_back(std::ssize(pool));
  return bounds;
}

std::int64_t checked_width(const ShapeContext& context, RabbetDType dtype) {
  const auto rule = [](bool holds, const char* what) {
    if (!holds) fail(RABBET_INVALID_MODEL, "expected ", what);
  };
  const Ints bounds = bounds_of(context, pool_of(context, dtype));
  rule(bounds.front() >= 0 && std::ranges::is_sorted(bounds), "'ngram_counts' to rise within the pool");
  std::int64_t grams = 0;
  for (std::int64_t length = 1; length < std::ssize(bounds); ++length) {
    rule((bounds[length] - bounds[length - 1]) % length == 0, "whole n-grams in the pool");
    grams += (bounds[length] - bounds[length - 1]) / length;
  }
  const auto columns = context.attribute<Ints>("ngram_indexes");
  rule(grams > 0 && std::ssize(columns) >= grams, "an index for each n-gram");
  const auto [first, last] = std::ranges::minmax(columns);
  rule(first >= 0 && last < INT32_MAX, "indexes that are positions");
  const auto weights = context.find<std::vector<double>>("weights");
  rule(!weights || std::ssize(*weights) >= grams, "a weight for each n-gram");

  const auto shortest = context.attribute<std::int64_t>("min_gram_length");
  rule(1 <= shortest && shortest <= context.attribute<std::int64_t>("max_gram_length"),
       "1 <= min_gram_length <= max_gram_length");
  rule(context.attribute<std::int64_t>("max_skip_count") >= 0, "a 'max_skip_count' that is not negative");
  const auto mode = context.attribute<std::string>("mode");
  rule(mode == "TF" || mode == "IDF" || mode == "TFIDF", "TF, IDF or TFIDF as 'mode'");
  return last + 1;
}

void shape(const ShapeContext& context) {
  auto [dtype, shape, values] = context.input(0);
  context.require(dtype == RABBET_UTF8 || dtype == RABBET_I32 || dtype == RABBET_I64,
                  "expected strings, int32 or int64");
  context.require(shape.size() == 1 || shape.size() == 2, "expected the shape [C] or [N, C], not ", shape);
  shape.back() = context.constant(checked_width(context, dtype));
  context.set_output(0, RABBET_F32, shape);
}

Words read_words(const KernelContext& context) {
  const Argument x = context.input(0);
  if (x.dtype() == RABBET_I32) return words_of(std::span(context.read<std::int32_t>(0), x.element_count()));
  if (x.dtype() == RABBET_I64) return words_of(std::span(context.read<std::int64_t>(0), x.element_count()));
  const std::vector<std::string_view> texts = read_strings(context, 0);
  return {texts.begin(), texts.end()};
}

/// For each n-gram in the input, the row of each time that it occurs.
std::unordered_map<std::string, Ints> occurrences(const KernelContext& context,
                                                  std::int64_t longest_in_pool) {
  const Words words = read_words(context);
  const std::int64_t width = context.input(0).shape().back();
  const auto shortest = context.attribute<std::int64_t>("min_gram_length");
  const auto longest = std::min(context.attribute<std::int64_t>("max_gram_length"), longest_in_pool);
  const auto most_skipped = context.attribute<std::int64_t>("max_skip_count");
  std::unordered_map<std::string, Ints> rows;
  for (std::int64_t first = 0; first < std::ssize(words); ++first) {
    const std::int64_t room = width - 1 - (first % width);
    for (std::int64_t length = shortest; length <= longest; ++length) {
      const std::int64_t widest_step =
          length == 1 ? 1 : std::min(most_skipped, (room / (length - 1)) - 1) + 1;
      for (std::int64_t step = 1; step <= widest_step; ++step)
        rows[gram_of(words, first, length, step)].push_back(first / width);
    }
  }
  return rows;
}

void run(const KernelContext& context) {
  const Words pool = pool_of(context, context.input(0).dtype());
  const Ints bounds = bounds_of(context, pool);
  const auto found = occurrences(context, std::ssize(bounds) - 1);
  const std::int64_t width = context.output(0).shape().back();
  const std::span y(context.write<float>(0), context.output(0).element_count());
  std::ranges::fill(y, 0);

  const auto columns = context.attribute<Ints>("ngram_indexes");
  const auto mode = context.attribute<std::string>("mode");
  const auto weights = mode == "TF" ? std::nullopt : context.find<std::vector<double>>("weights");
  std::size_t gram = 0;
  for (std::int64_t length = 1; length < std::ssize(bounds); ++length) {
    for (std::int64_t first = bounds[length - 1]; first < bounds[length]; first += length, ++gram) {
      const auto rows = found.find(gram_of(pool, first, length));
      if (rows == found.end()) continue;
      const auto weight = static_cast<float>(weights ? (*weights)[gram] : 1);
      for (const std::int64_t row : rows->second) {
        float& element = y[(row * width) + columns[gram]];
        element = mode == "IDF" ? weight : element + weight;
      }
    }
  }
}

constexpr std::array attributes{"max_gram_length", "max_skip_count", "min_gram_length", "mode",
                                "ngram_counts",    "ngram_indexes",  "pool_int64s",     "pool_strings",
                                "weights"};

}  // namespace

constexpr RabbetOperator tf_idf_vectorizer =
    on_one_block<shape, run>("TfIdfVectorizer", only_x, only_y, attributes);

}  // namespace rabbet::builtin
