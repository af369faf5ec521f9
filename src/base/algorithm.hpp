#pragma once

// What C++20 lacks, and a compiler needs on every page.

#include <algorithm>
#include <functional>
#include <numeric>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace rabbet {

/// Makes one visitor of several lambdas.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

template <class Range, class Function>
auto map_to_vector(const Range& range, const Function& function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *std::begin(range)))>> results;
  results.reserve(std::size(range));
  for (const auto& element : range) results.push_back(std::invoke(function, element));
  return results;
}

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <class T, class Range>
void append(std::vector<T>& list, const Range& more) {
  list.insert(list.end(), std::begin(more), std::end(more));
}

/// The position of `value` in `list`, at whose end it is added if it is new.
template <class T>
int intern(std::vector<T>& list, const T& value) {
  const auto position = static_cast<int>(std::find(list.begin(), list.end(), value) - list.begin());
  if (position == std::ssize(list)) list.push_back(value);
  return position;
}

/// 0, 1, ..., count - 1.
inline std::vector<int> count_to(std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

template <class Range, class Function>
std::string join(const Range& range, std::string_view separator, const Function& text_of) {
  std::string text;
  bool first = true;
  for (const auto& element : range) {
    if (!first) text += separator;
    text += std::invoke(text_of, element);
    first = false;
  }
  return text;
}

}  // namespace rabbet
