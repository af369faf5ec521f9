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

/// The power of two nearest to a root of the second or fourth degree, or 0. The power is a float64, in which
/// it cannot overflow.
Value level_of(Value power, int degree) {
  const Value exponent = cast(bitcast(power * degree, DType::U64) >> 52, DType::I32);
  const Value of_root = ((exponent - 1023) >> (degree / 2)) + 127;
  return bitcast(minimum(maximum(of_root, minimum(exponent, 1)), 253) << 23, DType::F32);
}

/// Exact for a level, and finite for 0.
Value inverse_of(Value level) { return bitcast(0x7f000000 - bitcast(level, DType::I32), DType::F32); }

/// Inputs are often all positive. With every other pair's product negated, those do not pile up in the sum.
Value alternating_signs(Builder& builder, std::int64_t pairs, std::int64_t count) {
  const Tensor signs = Tensor::allocate(DType::F32, {count});
  for (const int i : count_to(count)) signs.elements<float>()[i] = i < pairs && i % 2 == 1 ? -1 : 1;
  return builder.constant(signs);
}

using Thirds = std::array<Value, 3>;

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

  Value rewrite(const std::vector<int>& users) const {
    // The half at the end of a GELU costs nothing among the columns' levels.
    const Value given = value_.operand(0);
    const bool is_halved =
        applies(given, Op::Mul) && literal_of(given.operand(1)) == Number(0.5) && users[given.id()] == 1;
    const Value x = spread(is_halved ? given.operand(0) : given, product_.left);
    const Value w = spread(cast(value_.operand(1), DType::F32), product_.right);
    std::vector<int> column_axes = count_to(value_.rank());
    std::erase_if(column_axes, [&](int axis) { return uses(product_.left, axis); });

    // What the weights of one term lose in size, its inputs gain.
    const Value wide = cast(w, DType::F64);
    const Value term_level =
        level_of(reduce(Op::Add, wide * wide, column_axes, /*keep_axes=*/true) / columns_of(value_), 2);
    const Value sign = alternating_signs(value_.builder(), third(), length());
    const Value even_x = x * broadcast_to(term_level * sign, x.shape());
    const Value even_w = w * (inverse_of(term_level) * sign);
    const Value row_level = level_of_pairs(thirds_of(even_x));
    const Value column_level = level_of_pairs(thirds_of(even_w));

    Thirds left = thirds_of(even_x);
    for (Value& terms : left) terms = terms * inverse_of(broadcast_to(row_level, terms.shape()));
    const Value right = even_w * inverse_of(column_level);
    const Value stacked = stack(left);
    // Reading them back is quicker than scaling them again.
    const auto stored = [&](int part) { return take(stacked, stacked.rank() - 1, part); };
    const Value row_excess = excess_of({stored(0), stored(1)});
    const Value paired = multiply(stacked, cast(by_threes(right), value_.operand(1).dtype()));
    const auto per_result = [&](Value level) {
      return reshape(level, {level.shape().begin(), level.shape().begin() + value_.rank()});
    };
    return (paired - where(equal(row_excess * 0, 0), row_excess, 0) - excess_of(thirds_of(right))) *
           per_result(is_halved ? column_level * 0.5 : column_level) * per_result(row_level);
  }

 private:
  int longest() const {
    return static_cast<int>(std::ranges::max_element(product_.extents, {}, &Expr::constant_term) -
                            product_.extents.begin());
  }
  std::int64_t length() const { return product_.extents[longest()].constant_term(); }
  std::int64_t third() const { return ceil_div(length(), 3); }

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

  /// A term of the first is paired with that of the second. The last is filled up with zeros.
  Thirds thirds_of(Value factor) const {
    Shape shape = factor.shape();
    shape.back() = third();
    const auto from = [&](std::int64_t start) {
      std::vector<Expr> index = indices_of(shape);
      index.back() += start;
      return view(factor, shape, index, index.back() < length());
    };
    return {from(0), from(third()), from(2 * third())};
  }

  /// The products within pairs pass through the sum, and leave their rounding errors in it. At this level
  /// they are about 1, however large two terms that happen to be paired are.
  Value level_of_pairs(const Thirds& thirds) const {
    // The bits of sizes are in the order of the sizes, and a NaN needs no care.
    const auto sizes =
        map_to_vector(thirds, [](Value terms) { return bitcast(terms, DType::I32) & 0x7fffffff; });
    const Value large = maximum(maximum(sizes[0], sizes[1]), sizes[2]);
    // At least 2^-7 of that, or zeros would make the level 0.
    const Value small = maximum(minimum(sizes[0], sizes[1]), large - (7 << 23));
    // Bits are nearly logarithms, so this is nearly (large * small)^2 / 2^515.
    const Value power =
        bitcast(cast(cast(large, DType::U32) + cast(small, DType::U32), DType::U64) << 30, DType::F64);
    const double pairs = static_cast<double>(product(product_.extents).constant_term()) / 3;
    return level_of(reduce(Op::Add, power, summed_, /*keep_axes=*/true) * (0x1p515 / pairs), 4);
  }

  /// The sum of the products within its pairs.
  Value excess_of(const Thirds& thirds) const { return reduce(Op::Add, thirds[0] * thirds[1], summed_); }

  /// Of factors whose last axis picks a third.
  Value multiply(Value left, Value right) const {
    const Shape extents(left.shape().begin() + value_.rank(), left.shape().end());
    Shape all = value_.shape();
    append(all, extents);
    const auto index_of = [&](Value factor) {
      std::vector<Expr> index = indices_of(all);
      for (const int axis : count_to(value_.rank())) {
        if (factor.size(axis) == 1) index[axis] = 0;
      }
      return index;
    };
    return value_.builder().add(Contract{extents, index_of(left), index_of(right), Summing::InPairs},
                                {left, right}, DType::F32, value_.shape());
  }

  /// The same as a stack of its thirds, which packing can read in place.
  Value by_threes(Value factor) const {
    Shape shape = factor.shape();
    shape.back() = third();
    shape.emplace_back(3);
    std::vector<Expr> index = indices_of(shape);
    index[summed_.back()] += index.back() * third();
    index.pop_back();
    return view(factor, shape, index, index.back() < length());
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
  return rewrite_knowing_users(program, assumptions,
                               [&](Value value, NodeId original, const std::vector<int>& users) {
                                 if (!has_weights[original] || !is_float32_product(value)) return value;
                                 // The transforms of a fast convolution would amplify the error.
                                 if (value.operand(0).node().is<Stack>()) return value;
                                 const Product product(value);
                                 return product.is_worth_it() ? product.rewrite(users) : value;
                               });
}

}  // namespace rabbet::passes
