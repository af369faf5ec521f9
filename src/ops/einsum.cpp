// Einsum, as contractions from left to right.

#include <cctype>
#include <utility>

#include "ops/family.hpp"

namespace rabbet::ops {
namespace {

/// A letter, or a negative number for an axis of the ellipsis, counted from its end.
using Label = int;
using Labels = std::vector<Label>;

struct Term {
  Value tensor;
  Labels labels;
};

constexpr std::string_view ellipsis = "...";

Labels parse_labels(std::string_view text, int ellipsis_rank) {
  Labels labels;
  for (bool may_elide = true; !text.empty();) {
    if (text.starts_with(ellipsis) && std::exchange(may_elide, false)) {
      for (Label label = -ellipsis_rank; label < 0; ++label) labels.push_back(label);
      text.remove_prefix(ellipsis.size());
      continue;
    }
    if (std::isalpha(static_cast<unsigned char>(text.front())) == 0)
      invalid_model("cannot read the equation at '{}'", text);
    labels.push_back(text.front());
    text.remove_prefix(1);
  }
  return labels;
}

std::vector<Term> parse_terms(Operation& op, std::string_view text) {
  const Values inputs = op.inputs();
  op.require(std::ranges::count(text, ',') + 1 == std::ssize(inputs), "'{}' does not describe {} inputs",
             text, inputs.size());
  return map_to_vector(inputs, [&](Value input) {
    require_same_dtype(inputs.front(), input);
    const std::string_view own = text.substr(0, text.find(','));
    text.remove_prefix(std::min(own.size() + 1, text.size()));
    const Labels labels = parse_labels(own, input.rank() - std::ssize(parse_labels(own, 0)));
    op.require(std::ssize(labels) == input.rank(), "'{}' does not describe an input of shape {}", own,
               input.shape());
    return Term{input, labels};
  });
}

Labels labels_in(std::span<const Term> terms) {
  Labels all;
  for (const Term& term : terms) append(all, term.labels);
  return all;
}

/// Without an arrow, the result has the ellipsis and then the letters that occur once, in order.
Labels result_labels(Operation& op, std::span<const Term> terms, std::optional<std::string_view> stated) {
  Labels all = labels_in(terms);
  std::ranges::sort(all);
  const auto occurrences = [](const Labels& list, Label label) { return std::ranges::count(list, label); };
  Labels result;
  if (stated) {
    result = parse_labels(*stated, all.empty() ? 0 : -all.front());
    for (const Label label : result)
      op.require(contains(all, label) && occurrences(result, label) == 1, "'{}' is not a possible result",
                 *stated);
  } else {
    for (const Label label : all) {
      if (label < 0 || occurrences(all, label) == 1) intern(result, label);
    }
  }
  return result;
}

/// The sum, over every label but those kept, of one term or of the product of two.
Term sum_out(Operation& op, std::span<const Term> terms, const Labels& kept) {
  Labels labels = kept;
  Shape sizes;
  for (const Term& term : terms) {
    for (const int axis : count_to(term.labels.size())) {
      const int slot = intern(labels, term.labels[axis]);
      sizes.resize(labels.size(), 1);
      sizes[slot] = ir::broadcast_shapes(op.assumptions(), {sizes[slot]}, {term.tensor.size(axis)}).front();
    }
  }
  const std::vector<Expr> at = indices_of(sizes);
  const auto factors = map_to_vector(terms, [&](const Term& term) {
    const auto own = [&](const Shape& all) {
      return map_to_vector(term.labels, [&](Label label) { return all[intern(labels, label)]; });
    };
    return ir::Factor{term.tensor,
                      ir::broadcast_index(op.assumptions(), term.tensor.shape(), own(sizes), own(at))};
  });
  const int rank = static_cast<int>(kept.size());
  const DType dtype = arithmetic_dtype(terms.front().tensor.dtype());
  if (terms.size() == 2 && rank < std::ssize(sizes))
    return {contract(factors[0], factors[1], part_of(sizes, 0, rank), part_of(sizes, rank), dtype), kept};
  const auto spread = [&](const ir::Factor& factor) {
    return cast(view(factor.tensor, sizes, factor.index), dtype);
  };
  const Value all = terms.size() == 2 ? spread(factors[0]) * spread(factors[1]) : spread(factors[0]);
  return {reduce(Op::Add, all, axes_from(rank, all.rank())), kept};
}

Value lower_einsum(Operation& op) {
  auto equation = op.attribute<std::string>("equation");
  std::erase(equation, ' ');
  const std::string_view text = equation;
  const std::size_t arrow = text.find("->");
  std::vector<Term> terms = parse_terms(op, text.substr(0, arrow));
  const Labels result = result_labels(
      op, terms, arrow == std::string::npos ? std::nullopt : std::optional(text.substr(arrow + 2)));
  op.require(op.input(0).dtype() != DType::Bool, "expected numbers, not bool");

  while (terms.size() > 2) {
    const auto pair = std::span(terms).first(2);
    const Labels later = labels_in(std::span(terms).subspan(2));
    Labels kept;
    for (const Label label : labels_in(pair)) {
      if (contains(result, label) || contains(later, label)) intern(kept, label);
    }
    terms[1] = sum_out(op, pair, kept);
    terms.erase(terms.begin());
  }
  return cast(sum_out(op, terms, result).tensor, op.input(0).dtype());
}

constexpr auto operators = std::to_array<Operator>({
    {"Einsum", 12, lower_einsum},
});

}  // namespace

Family einsum_operators() { return operators; }

}  // namespace rabbet::ops
