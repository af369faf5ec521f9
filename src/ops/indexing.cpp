// Operators that read or write at positions that are data.

#include "ops/indexing.hpp"

#include "ir/evaluate.hpp"
#include "ops/family.hpp"

namespace rabbet::ops {
namespace {

/// The indices as a formula, if they are one, or are constants that step evenly.
std::optional<Expr> formula_of(Value indices) {
  if (const auto* formula = indices.node().as<ir::Formula>()) return formula->value;
  if (const auto number = literal_of(indices)) return std::get<std::int64_t>(*number);
  const auto elements = ir::constant_elements_of(indices);
  const auto is_small = [](auto element) {
    return element && Interval{-max_size, max_size}.contains(*element);
  };
  if (elements.empty() || !std::ranges::all_of(elements, is_small)) return std::nullopt;
  const std::int64_t step = elements.size() > 1 ? *elements[1] - *elements[0] : 0;
  for (const int i : count_to(elements.size())) {
    if (elements[i] != *elements[0] + i * step) return std::nullopt;
  }
  return *elements[0] + step * offset_of(indices_of(indices.shape()), dense_strides(indices.shape()));
}

/// The positions that the indices stand for as a formula, if a guard can show that all are in range.
std::optional<Expr> regular_positions(Value indices, const Expr& size) {
  auto formula = is_integer(indices.dtype()) ? formula_of(indices) : std::nullopt;
  if (!formula) return std::nullopt;
  Expr lowest = Substitution::of_indices(Shape(indices.rank(), 0))(*formula);
  Expr highest = lowest;
  for (const int axis : count_to(indices.rank())) {
    const auto stride = stride_along(*formula, axis);
    if (!stride || !stride->constant()) return std::nullopt;
    (stride->constant_term() < 0 ? lowest : highest) += *stride * (indices.size(axis) - 1);
  }
  if (indices.assumptions().expect(lowest >= 0 && highest < size)) return formula;
  if (indices.assumptions().expect(lowest >= -size && highest < 0)) return *formula + size;
  return std::nullopt;
}

}  // namespace

Values own_positions(ir::Builder& builder, const Shape& shape) {
  return map_to_vector(count_to(shape.size()), [&](int axis) { return iota(builder, shape, axis); });
}

Value gather_along(Value data, int axis, Value positions) {
  const Shape shape = with_axis_replaced(data.shape(), axis, positions.shape());
  const int end = axis + positions.rank();
  const std::vector<Expr> at = indices_of(shape);
  const Value spread = view(positions, shape, part_of(at, axis, end));
  if (const auto formula = formula_of(spread))
    return view(data, shape, joined(joined(part_of(at, 0, axis), {*formula}), part_of(at, end)));

  Values all = own_positions(data.builder(), shape);
  all.insert(all.erase(all.begin() + axis, all.begin() + end), spread);
  return gather(data, all, shape);
}

Value look_up(Value data, int axis, Value indices) {
  const auto regular = regular_positions(indices, data.size(axis));
  return gather_along(data, axis,
                      regular ? data.builder().formula(*regular, indices.shape())
                              : checked_positions(indices, data.size(axis)));
}

namespace {

Value lower_gather(Operation& op) {
  const Value data = op.input(0);
  return look_up(data, checked_axis(op.integer("axis", 0), data.rank()), op.input(1));
}

/// For the operators whose indices name one element each, along an axis.
Values element_positions(Operation& op, Value data, Value indices) {
  const int axis = checked_axis(op.integer("axis", 0), data.rank());
  Values positions = own_positions(op.builder(), with_rank(indices, data.rank(), "indices").shape());
  for (const int other : count_to(data.rank())) {
    op.require(other == axis || indices.size(other) <= data.size(other),
               "indices of shape {} reach past data of shape {}", indices.shape(), data.shape());
  }
  positions[axis] = checked_positions(indices, data.size(axis));
  return positions;
}

Value lower_gather_elements(Operation& op) {
  return gather(op.input(0), element_positions(op, op.input(0), op.input(1)), op.input(1).shape());
}

struct Selection {
  Shape shape;
  Values positions;
};

/// For the operators whose indices have a last axis of coordinates, which follow `batch` shared axes.
Selection select_by_coordinates(Operation& op, Value data, Value indices, std::int64_t batch) {
  const int last = with_rank_at_least(indices, 1, "indices").rank() - 1;
  const std::int64_t depth = op.assumptions().pin(indices.size(last));
  op.require(batch >= 0 && batch <= last && batch + depth <= data.rank(),
             "indices of shape {} with {} batch axes do not fit data of shape {}", indices.shape(), batch,
             data.shape());
  for (const int axis : count_to(batch)) {
    op.require(eq(indices.size(axis), data.size(axis)), "the batch axes of {} and {} differ", indices.shape(),
               data.shape());
  }
  const Shape shape = joined(part_of(indices.shape(), 0, last), part_of(data.shape(), batch + depth));
  const Values coordinates = map_to_vector(count_to(depth), [&](int i) {
    return view(checked_positions(take(indices, last, i), data.size(batch + i)), shape,
                part_of(indices_of(shape), 0, last));
  });
  Values positions = own_positions(op.builder(), shape);
  positions.insert(positions.erase(positions.begin() + batch, positions.begin() + last), coordinates.begin(),
                   coordinates.end());
  return {shape, positions};
}

Value lower_gather_nd(Operation& op) {
  const Value data = op.input(0);
  const auto [shape, positions] = select_by_coordinates(op, data, op.input(1), op.integer("batch_dims", 0));
  return gather(data, positions, shape);
}

/// The mean of each element of the data and the updates that reach it. Integers round down.
Value scatter_mean(Value data, const Values& positions, Value updates) {
  const DType wide = is_float(data.dtype()) ? DType::F64 : DType::I64;
  const auto ones = [&](Value like) { return data.builder().literal(1, wide, like.shape()); };
  const Value counts = scatter(ones(data), positions, ones(updates), Op::Add);
  const Value sums = scatter(cast(data, wide), positions, cast(updates, wide), Op::Add);
  if (is_float(wide)) return cast(sums / counts, data.dtype());
  return cast(where(sums < 0, sums - (counts - 1), sums) / counts, data.dtype());
}

Value scatter_as_stated(Operation& op, Value data, const Values& positions, Value updates) {
  require_same_dtype(data, updates);
  const std::string_view name = op.choice("reduction", {"none", "add", "mul", "min", "max", "mean"});
  if (name == "none") return scatter(data, positions, updates);
  if (is_opaque(data.dtype())) unsupported("a reduction of {}", name_of(data.dtype()));
  if (name == "mean") return scatter_mean(data, positions, updates);
  const bool logical = data.dtype() == DType::Bool;
  if (name == "add") return scatter(data, positions, updates, logical ? Op::Max : Op::Add);
  if (name == "mul") return scatter(data, positions, updates, logical ? Op::Min : Op::Mul);
  return scatter(data, positions, updates, name == "min" ? Op::Min : Op::Max);
}

Value lower_scatter_elements(Operation& op) {
  const Value updates = with_shape(op.input(2), op.input(1).shape(), "updates");
  return scatter_as_stated(op, op.input(0), element_positions(op, op.input(0), op.input(1)), updates);
}

Value lower_scatter_nd(Operation& op) {
  const auto [shape, positions] = select_by_coordinates(op, op.input(0), op.input(1), 0);
  return scatter_as_stated(op, op.input(0), positions, with_shape(op.input(2), shape, "updates"));
}

/// The positions at which a bool vector is true. Their number ends the slice.
Value true_positions(Operation& op, Value condition) {
  const Value ones = cast(condition, DType::I64);
  const Expr count = op.sizes(reduce(Op::Add, ones, {0})).front();
  // The other positions all go to one spare slot at the end.
  const Value slots = where(condition, minimum(scan(Op::Add, ones, 0) - 1, count), count);
  const Value filled = scatter(op.builder().literal(0, DType::I64, {count + 1}), Values{slots},
                               iota(op.builder(), condition.shape(), 0));
  return slice(filled, 0, 0, count);
}

Value lower_non_zero(Operation& op) {
  const Value x = op.input(0);
  Value offsets = unsqueeze(true_positions(op, flattened(cast(x, DType::Bool))), Axes{0});
  if (x.rank() == 0) return slice(offsets, 0, 0, 0);
  Values rows(x.rank());
  for (int axis = x.rank() - 1; axis > 0; --axis) {
    const Value quotient = offsets / max(x.size(axis), 1);
    rows[axis] = offsets - quotient * x.size(axis);
    offsets = quotient;
  }
  rows[0] = offsets;
  return ir::concat(rows, 0);
}

Value lower_compress(Operation& op) {
  const auto given = op.find<std::int64_t>("axis");
  const Value x = given ? op.input(0) : flattened(op.input(0));
  const Value condition = cast(with_rank(op.input(1), 1, "the condition"), DType::Bool);
  return look_up(x, checked_axis(given.value_or(0), x.rank()), true_positions(op, condition));
}

Value lower_reverse_sequence(Operation& op) {
  const Value x = with_rank_at_least(op.input(0), 2, "the input");
  const Axes axes = checked_axes(op, Shape{op.integer("batch_axis", 1), op.integer("time_axis", 0)}, 2);
  const Value length = along_axis(checked_lengths(op.input(1), x.size(axes[1])), x, axes[0], "sequence_lens");
  Values positions = own_positions(op.builder(), x.shape());
  Value& time = positions[axes[1]];
  time = where(time < length, length - 1 - time, time);
  return gather(x, positions, x.shape());
}

Value lower_tensor_scatter(Operation& op) {
  const Value cache = op.input(0);
  const int axis = checked_axis(op.integer("axis", -2), cache.rank());
  op.require(axis > 0, "the axis must not be the batch axis");
  const Expr length = with_rank(op.input(1), cache.rank(), "the update").size(axis);
  const Value update =
      with_shape(op.input(1), with_axis_replaced(cache.shape(), axis, {length}), "the update");
  Values positions = own_positions(op.builder(), update.shape());
  Value& time = positions[axis];
  if (const Value first = op.optional_input(2)) time = time + along_axis(first, update, 0, "write_indices");
  if (op.choice("mode", {"linear", "circular"}) == "circular") time = apply(Op::Rem, time, cache.size(axis));
  time = checked_positions(time, cache.size(axis));
  return scatter(cache, positions, update);
}

constexpr auto operators = std::to_array<Operator>({
    {"Compress", 9, lower_compress},
    {"Gather", 1, lower_gather},
    {"GatherElements", 11, lower_gather_elements},
    {"GatherND", 11, lower_gather_nd},
    {"NonZero", 9, lower_non_zero},
    {"ReverseSequence", 10, lower_reverse_sequence},
    {"Scatter", 9, lower_scatter_elements},
    {"ScatterElements", 11, lower_scatter_elements},
    {"ScatterND", 11, lower_scatter_nd},
    {"TensorScatter", 24, lower_tensor_scatter},
});

}  // namespace

Family indexing_operators() { return operators; }

}  // namespace rabbet::ops
