#include "passes/pair_products.hpp"

#include <bit>
#include <cmath>
#include <random>
#include <set>

#include "base/algorithm.hpp"
#include "base/checked.hpp"
#include "ir/elementwise.hpp"
#include "ir/views.hpp"
#include "passes/rewrite.hpp"
#include "shape/analysis.hpp"

namespace rabbet::passes {
namespace {

using namespace ir;

/// With less than these, scaling a row takes longer than pairing saves.
constexpr std::int64_t min_columns = 96;
constexpr std::int64_t min_channels = 32;
constexpr std::int64_t min_weights_per_row = 1 << 14;
constexpr std::int64_t min_rows = 4;
/// A slice with fewer weights is likely called on a row or two, and would lose by having more kernels.
constexpr std::int64_t min_weights = 1 << 19;

/// The largest constant that the value is computed from.
const Tensor* main_source(Value value) {
  const Tensor* largest = nullptr;
  std::set<NodeId> seen;
  for (std::vector pending{value.id()}; !pending.empty();) {
    const Node& node = Value(value.builder(), pending.back()).node();
    pending.pop_back();
    std::ranges::copy_if(node.operands, std::back_inserter(pending),
                         [&](NodeId id) { return seen.insert(id).second; });
    const auto* constant = node.as<Constant>();
    if (constant != nullptr &&
        (largest == nullptr || constant->tensor.element_count() >= largest->element_count()))
      largest = &constant->tensor;
  }
  return largest;
}

/// Whether the elements are about equally large once rows and columns are scaled. Then for most corners a, b,
/// c, d of a rectangle, a d is about b c. Rows and columns of zeros say nothing.
bool is_dense(const Tensor& weights) {
  const std::int64_t rows = weights.shape[0];
  const std::int64_t columns = weights.element_count() / rows;
  std::minstd_rand random;  // NOLINT(*-msc*, *-random-generator-seed): the same graph must get the same code.
  const auto diagonals = map_to_vector(count_to(256), [&](int) {
    const auto pick = [&](std::int64_t count) { return static_cast<std::int64_t>(random()) % count; };
    const std::array corners{pick(rows), pick(rows), pick(columns), pick(columns)};
    const auto at = [&](int row, int column) -> double {
      return std::abs(std::bit_cast<float>(bits_at(weights, corners[row] * columns + corners[2 + column])));
    };
    return std::ranges::minmax({at(0, 0) * at(1, 1), at(0, 1) * at(1, 0)});
  });
  const double least =
      std::ranges::max(diagonals, {}, [](const auto& pair) { return pair.max; }).max * 0x1p-40;
  const auto telling = std::ranges::count_if(diagonals, [&](const auto& pair) { return pair.max > least; });
  const auto even = std::ranges::count_if(
      diagonals, [&](const auto& pair) { return pair.max > least && pair.min > pair.max / 1024; });
  return telling >= 16 && 4 * even >= 3 * telling;
}

/// The power of two nearest to the root mean square along the axes, or 0. No square overflows in float64.
Value level_of(Value x, const std::vector<int>& axes) {
  const Value wide = cast(x, DType::F64);
  const auto count = product(map_to_vector(axes, [&](int axis) { return x.size(axis); })).constant_term();
  const Value square =
      reduce(Op::Add, wide * wide, axes, /*keep_axes=*/true) * (2 / static_cast<double>(count));
  const Value exponent = cast(bitcast(square, DType::U64) >> 52, DType::I32);
  const Value of_root = minimum(maximum(((exponent - 1023) >> 1) + 127, minimum(exponent, 1)), 253);
  return bitcast(of_root << 23, DType::F32);
}

/// Exact for a level, and finite for 0.
Value inverse_of(Value level) { return bitcast(0x7f000000 - bitcast(level, DType::I32), DType::F32); }

/// So many elements of a pattern that repeats.
Value repeated(Builder& builder, const std::vector<float>& pattern, std::int64_t count) {
  const Tensor tensor = Tensor::allocate(DType::F32, {count});
  for (const int i : count_to(count)) tensor.elements<float>()[i] = pattern[i % pattern.size()];
  return builder.constant(tensor);
}

/// Both factors get the axes of the result, and then those of the sum, of which the longest comes last.
class Product {
 public:
  explicit Product(Value value) : value_(value), product_(*value.node().as<Contract>()) {
    for (const int inner : count_to(product_.extents.size())) summed_.push_back(value.rank() + inner);
  }

  bool is_worth_it() const {
    const auto terms = product(product_.extents).constant();
    const auto columns = columns_of(value_).constant();
    if (product_.summing != Summing::Plain || !terms || !columns || summed_.empty() ||
        *columns < min_columns || *columns * *terms < min_weights_per_row)
      return false;
    if (product_.extents[longest()].constant_term() < min_channels ||
        floor_div(product(value_.shape()), *columns).constant().value_or(min_rows) < min_rows)
      return false;
    const Tensor* source = main_source(value_.operand(1));
    return source != nullptr && source->dtype == DType::F32 && source->shape.size() >= 2 &&
           source->element_count() >= min_weights_per_row && is_finite(*source) && is_dense(*source);
  }

  Value rewrite() const {
    const Value x = spread(value_.operand(0), product_.left);
    const Value w = spread(cast(value_.operand(1), DType::F32), product_.right);
    std::vector<int> column_axes = count_to(value_.rank());
    std::erase_if(column_axes, [&](int axis) { return uses(product_.left, axis); });

    // What the weights of one term lose in size, its inputs gain.
    const Value term_level = level_of(w, column_axes);
    // Inputs are often all positive. With every other pair negated, their excess does not pile up in the sum.
    const Value sign = repeated(value_.builder(), {1, 1, 1, -1, 1, 1}, x.shape().back().constant_term());
    const Value even_x = x * broadcast_to(term_level * sign, x.shape());
    const Value even_w = w * (inverse_of(term_level) * sign);
    const Value row_level = level_of(even_x, summed_);
    const Value column_level = level_of(even_w, summed_);

    const Value padded_x = padded(even_x);
    const Value left = padded_x * inverse_of(broadcast_to(row_level, padded_x.shape()));
    const Value right = padded(even_w * inverse_of(column_level));
    const Value row_excess = excess_of(left);
    const Value paired = multiply(left, cast(right, value_.operand(1).dtype()));
    const auto per_result = [&](Value level) {
      return reshape(level, {level.shape().begin(), level.shape().begin() + value_.rank()});
    };
    return (paired - where(equal(row_excess * 0, 0), row_excess, 0) - excess_of(right)) *
           per_result(column_level) * per_result(row_level);
  }

 private:
  int longest() const {
    return static_cast<int>(std::ranges::max_element(product_.extents, {}, &Expr::constant_term) -
                            product_.extents.begin());
  }
  std::int64_t threes() const { return ceil_div(product_.extents[longest()].constant_term(), 3); }

  Value spread(Value factor, const std::vector<Expr>& index) const {
    Shape all = value_.shape();
    append(all, product_.extents);
    std::vector<int> order = count_to(all.size());
    std::rotate(order.begin() + summed_[longest()], order.begin() + summed_[longest()] + 1, order.end());
    Shape shape;
    std::vector<Expr> position(all.size());
    for (const int axis : order) {
      shape.push_back(axis >= value_.rank() || uses(index, axis) ? all[axis] : 1);
      position[axis] = Expr::index(static_cast<int>(shape.size()) - 1, shape.back());
    }
    return view(factor, shape, Substitution::of_indices(position)(index));
  }

  /// Padded with zeros to whole threes.
  Value padded(Value factor) const {
    Shape shape = factor.shape();
    shape.back() = 3 * threes();
    const std::vector<Expr> index = indices_of(shape);
    return view(factor, shape, index, index.back() < factor.shape().back());
  }

  /// The sum of the products within its pairs.
  Value excess_of(Value factor) const {
    const std::int64_t count = 3 * threes() - 2;
    const auto from = [&](int start) { return slice(factor, summed_.back(), start, count); };
    return reduce(Op::Add, from(0) * repeated(value_.builder(), {1, 0, 0}, count) * from(1), summed_);
  }

  Value multiply(Value left, Value right) const {
    Shape extents(left.shape().begin() + value_.rank(), left.shape().end() - 1);
    append(extents, Shape{threes(), 3});
    Shape all = value_.shape();
    append(all, extents);
    const auto index_of = [&](Value factor) {
      std::vector<Expr> index = indices_of(all);
      index[summed_.back()] = 3 * index[summed_.back()] + index.back();
      index.pop_back();
      for (const int axis : count_to(value_.rank())) {
        if (factor.size(axis) == 1) index[axis] = 0;
      }
      return index;
    };
    return value_.builder().add(Contract{extents, index_of(left), index_of(right), Summing::InPairs},
                                {left, right}, DType::F32, value_.shape());
  }

  Value value_;
  Contract product_;
  std::vector<int> summed_;
};

}  // namespace

Program pair_products(const Program& program, Assumptions& assumptions) {
  std::int64_t weights = 0;
  for (const Node& node : program.nodes)
    weights += node.is<Constant>() ? node.as<Constant>()->tensor.element_count() : 0;
  if (weights < min_weights) return program;

  const std::vector<bool> has_weights = find_products_with_weights(program);
  return rewrite(program, assumptions, [&](Value value, NodeId original) {
    if (!has_weights[original] || !is_float32_product(value)) return value;
    // The transforms of a fast convolution would amplify the error.
    if (value.operand(0).node().is<Stack>()) return value;
    const Product product(value);
    return product.is_worth_it() ? product.rewrite() : value;
  });
}

}  // namespace rabbet::passes
