#include "ops/family.hpp"
#include "ops/indexing.hpp"
#include "ops/normalization.hpp"

namespace rabbet::ops {
namespace {

Value scores_of(Operation& op) { return widened(with_rank_at_least(op.float_input(0), 2, "the scores")); }

/// Minus the log-probability of each target class, which is axis 1, weighted and reduced as the node states.
Value likelihood_loss(Operation& op, Value log_probabilities) {
  const Expr& classes = log_probabilities.size(1);
  const Value targets =
      with_shape(op.input(1), with_axis_replaced(log_probabilities.shape(), 1, {}), "the targets");
  const auto ignore_index = op.find<std::int64_t>("ignore_index");
  const Value ignored =
      ignore_index ? equal(cast(targets, DType::I64), *ignore_index) : op.builder().literal(0, DType::Bool);
  Values positions = own_positions(op.builder(), targets.shape());
  positions.insert(positions.begin() + 1, checked_positions(where(ignored, 0, targets), classes));

  const Value given = widened(op.optional_input(2));
  const Value weights = given ? gather_along(with_shape(given, {classes}, "the weights"), 0, positions[1])
                              : op.builder().literal(1, log_probabilities.dtype(), targets.shape());
  Value loss = where(ignored, 0, -gather(log_probabilities, positions, targets.shape()) * weights);
  const std::string_view reduction = op.choice("reduction", {"mean", "sum", "none"});
  const Axes all = count_to(loss.rank());
  if (reduction != "none") loss = reduce(Op::Add, loss, all);
  if (reduction == "mean") loss = loss / reduce(Op::Add, where(ignored, 0, weights), all);
  return cast(loss, op.input(0).dtype());
}

Value lower_negative_log_likelihood_loss(Operation& op) { return likelihood_loss(op, scores_of(op)); }

Values lower_softmax_cross_entropy_loss(Operation& op) {
  const Value log_probabilities = log_softmax(scores_of(op), {1});
  return {likelihood_loss(op, log_probabilities), cast(log_probabilities, op.input(0).dtype())};
}

constexpr auto operators = std::to_array<Operator>({
    {"NegativeLogLikelihoodLoss", 12, lower_negative_log_likelihood_loss},
    {"SoftmaxCrossEntropyLoss", 12, lower_softmax_cross_entropy_loss},
});

}  // namespace

Family loss_operators() { return operators; }

}  // namespace rabbet::ops
