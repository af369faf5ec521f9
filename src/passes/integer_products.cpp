#include "passes/integer_products.hpp"

#include "base/algorithm.hpp"
#include "ir/elementwise.hpp"
#include "ir/number.hpp"
#include "ir/views.hpp"
#include "passes/rewrite.hpp"
#include "shape/analysis.hpp"

namespace rabbet::passes {
namespace {

using namespace ir;

/// So many products of centred codes fit in an int32.
constexpr std::int64_t max_exact_terms = 1 << 15;
constexpr std::int64_t min_columns = 4;

/// A tensor as (codes - zero) * scale. All three have its shape.
struct Coded {
  Value codes;
  Value zero;   ///< int32.
  Value scale;  ///< Absent for 1.
};

bool is_byte(DType dtype) { return dtype == DType::U8 || dtype == DType::I8; }

/// The bytes of which the value is a plain conversion.
Value bytes_beneath(Value value) {
  while ((value.dtype() == DType::I32 || value.dtype() == DType::F32) && applies(value, Op::Cast))
    value = value.operand(0);
  return is_byte(value.dtype()) ? value : Value();
}

/// Whether the tensor could be the zero point of such codes.
bool fits(Value zero, DType codes) {
  if (const auto number = literal_of(zero)) return convert(convert(*number, codes), zero.dtype()) == *number;
  const Value bytes = bytes_beneath(beneath_views(zero));
  return bytes && bytes.dtype() == codes;
}

bool is_all_zero(Value zero) {
  const Value bytes = bytes_beneath(beneath_views(zero));
  const auto* constant = bytes ? beneath_views(bytes).node().as<Constant>() : nullptr;
  return constant != nullptr &&
         std::ranges::all_of(constant->tensor.elements<std::uint8_t>(), std::logical_not());
}

/// `codes` is one of the two bytes; or int16, which holds the codes with their zero point taken off.
Coded recode(Value bytes, Value zero, DType codes) {
  if (!zero || is_all_zero(zero)) zero = bytes.builder().literal(0, DType::I32, bytes.shape());
  const auto [source, index] = beneath_views({zero, indices_of(zero.shape())});
  const auto moved = [&, source = source, index = index](int by) {
    const Value wide = cast(source, DType::I32);
    return view(by == 0 ? wide : wide + by, zero.shape(), index);
  };
  if (codes == DType::I16)
    return {cast(cast(bytes, DType::I32) - moved(0), codes),
            bytes.builder().literal(0, DType::I32, bytes.shape())};
  if (codes == bytes.dtype()) return {bytes, moved(0)};
  return {bitcast(bitcast(bytes, DType::U8) ^ 0x80, codes), moved(codes == DType::U8 ? 128 : -128)};
}

/// The scalar that the tensor holds everywhere.
Value uniform(Value value) {
  if (const auto number = literal_of(value)) return value.builder().literal(*number, value.dtype());
  const Value source = beneath_views(value);
  return product(source.shape()) == 1 ? view(source, {}, std::vector<Expr>(source.rank())) : Value();
}

std::optional<Coded> decode(Value value, DType codes, int depth = 0) {
  if (depth == max_pattern_depth) return std::nullopt;
  if (const Value bytes = bytes_beneath(value)) return recode(bytes, {}, codes);
  if (const auto* seen = value.node().as<View>(); seen != nullptr && seen->valid == 1) {
    const auto source = decode(value.operand(0), codes, depth + 1);
    if (!source) return std::nullopt;
    const auto same = [&](Value part) { return part ? view(part, value.shape(), seen->index) : part; };
    return Coded{same(source->codes), same(source->zero), same(source->scale)};
  }
  if (const auto within = within_border(value)) {
    const auto inside = decode(*within, codes, depth + 1);
    if (!inside || !uniform(inside->zero) || (inside->scale && !uniform(inside->scale))) return std::nullopt;
    const auto spread = [&](Value part) { return part ? view(uniform(part), value.shape(), {}) : part; };
    return Coded{with_border_of(value, inside->codes, cast(uniform(inside->zero), codes)),
                 spread(inside->zero), spread(inside->scale)};
  }
  if (applies(value, Op::Sub)) {
    const Value bytes = bytes_beneath(value.operand(0));
    if (!bytes || is_byte(value.dtype()) || !fits(value.operand(1), bytes.dtype())) return std::nullopt;
    return recode(bytes, value.operand(1), codes);
  }
  if (value.dtype() != DType::F32) return std::nullopt;
  if (applies(value, Op::Cast) && value.operand(0).dtype() == DType::I32)
    return decode(value.operand(0), codes, depth + 1);
  auto steps = applies(value, Op::Mul) ? decode(value.operand(0), codes, depth + 1) : std::nullopt;
  if (!steps || steps->scale) return std::nullopt;
  steps->scale = value.operand(1);
  return steps;
}

/// One factor of a product, with its zero point and its scale as the result's elements see them.
class Side {
 public:
  Side(Value product, const Coded& coded, const std::vector<Expr>& index)
      : codes{coded.codes, index},
        zero(for_results(product, coded.zero, index)),
        scale(coded.scale ? for_results(product, coded.scale, index)
                          : product.builder().literal(1, product.dtype())),
        product_(product) {}

  bool is_centred() const { return literal_of(zero) == Number(0); }

  /// For each element of the result, the sum of the codes that go into it.
  Value sums() const {
    Shape shape = product_.shape();
    std::vector<Expr> position = indices_of(shape);
    for (const int axis : count_to(shape.size())) {
      if (!uses(codes.index, axis)) std::tie(shape[axis], position[axis]) = std::pair(1, 0);
    }
    append(shape, product_.node().as<Contract>()->extents);
    std::vector<int> inner = count_to(shape.size());
    inner.erase(inner.begin(), inner.begin() + product_.rank());
    return view(reduce(Op::Add, cast(view(codes.tensor, shape, codes.index), DType::I32), inner),
                product_.shape(), position);
  }

  Factor codes;
  Value zero;  ///< Absent, like the scale, if it changes within a sum.
  Value scale;

 private:
  static Value for_results(Value product, Value part, const std::vector<Expr>& index) {
    if (const Value scalar = uniform(part)) return scalar;
    const Factor source = beneath_views({part, index});
    return is_summed(source.index, product) ? Value() : view(source.tensor, product.shape(), source.index);
  }

  Value product_;
};

Value on_codes(Value value, const Platform& platform) {
  const Contract& original = *value.node().as<Contract>();
  const auto left_coded = decode(value.operand(0), platform.has_byte_dots ? DType::U8 : DType::I16);
  const auto right_coded =
      left_coded ? decode(value.operand(1), platform.has_byte_dots ? DType::I8 : DType::I16) : std::nullopt;
  if (!right_coded) return value;
  const Side left(value, *left_coded, original.left);
  const Side right(value, *right_coded, original.right);
  if (!left.zero || !left.scale || !right.zero || !right.scale) return value;
  const Expr terms = product(original.extents);
  if (value.dtype() == DType::F32 && !value.assumptions().expect(terms <= max_exact_terms)) return value;

  Value sum = contract(left.codes, right.codes, value.shape(), original.extents, DType::I32);
  if (!left.is_centred())
    sum = sum - left.zero * (right.is_centred() ? right.sums() : right.sums() - right.zero * terms);
  if (!right.is_centred()) sum = sum - right.zero * left.sums();
  return value.dtype() == DType::I32 ? sum : cast(sum, DType::F32) * (left.scale * right.scale);
}

}  // namespace

Program use_integer_products(const Program& program, Assumptions& assumptions, const Platform& platform) {
  return rewrite(program, assumptions, [&](Value value, NodeId) {
    if (!value.node().is<Contract>() || (value.dtype() != DType::I32 && value.dtype() != DType::F32))
      return value;
    return columns_of(value).constant().value_or(min_columns) < min_columns ? value
                                                                            : on_codes(value, platform);
  });
}

}  // namespace rabbet::passes
