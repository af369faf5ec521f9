// Small codes packed into words, least significant bit first.

#include <bit>

#include "base/checked.hpp"
#include "ops/family.hpp"
#include "ops/products.hpp"

namespace rabbet::ops {
namespace {

/// Each group of digits is stored as one number of `width` bits.
struct Code {
  std::int64_t radix;
  std::int64_t digits;
  std::int64_t width;
};

Code code_of(Operation& op) {
  if (const auto bits = op.find<std::int64_t>("bits")) {
    op.require(*bits >= 1 && *bits <= 8, "expected from 1 to 8 bits, not {}", *bits);
    return {std::int64_t{1} << *bits, 1, *bits};
  }
  const std::int64_t radix = op.positive("radix");
  const std::int64_t digits = op.positive("group_size");
  op.require(radix >= 2 && radix <= 256, "expected a radix from 2 to 256, not {}", radix);
  std::int64_t numbers = 1;
  for (std::int64_t i = 0; i < digits; ++i) numbers = checked_mul(numbers, radix);
  return {radix, digits, static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(numbers - 1)))};
}

/// 1, radix, radix^2, ... along an axis of a tensor of this rank.
Value place_values(ir::Builder& builder, int rank, int axis, std::int64_t radix, std::int64_t count) {
  const Expr place = Expr::index(axis, count);
  Expr value = 1;
  Expr power = 1;
  for (std::int64_t i = 1; i < count; ++i) value = select(place >= i, power *= radix, value);
  return builder.formula(value, with_axis_replaced(Shape(rank, 1), axis, {count}));
}

/// Each run of `count` digits along the axis as one int64. The last run is filled with zeros.
Value join_digits(Value digits, int axis, std::int64_t radix, std::int64_t count) {
  const Shape shape = with_axis_replaced(digits.shape(), axis, {ceil_div(digits.size(axis), count) * count});
  const std::vector<Expr> at = indices_of(shape);
  const Value filled = view(cast(digits, DType::I64), shape, at, at[axis] < digits.size(axis));
  const Value runs = reshape(filled, with_axis_replaced(shape, axis, {floor_div(shape[axis], count), count}));
  return reduce(Op::Add, runs * place_values(digits.builder(), runs.rank(), axis + 1, radix, count),
                {axis + 1});
}

/// The `count` lowest digits of each number, along an axis of size 1.
Value digits_of(Value numbers, int axis, std::int64_t radix, std::int64_t count) {
  ir::Builder& builder = numbers.builder();
  if (!std::has_single_bit(static_cast<std::uint64_t>(radix)))
    return apply(Op::Rem,
                 cast(numbers, DType::I64) / place_values(builder, numbers.rank(), axis, radix, count),
                 radix);
  // A division is checked in every call, so only shifts let weights be unpacked once.
  const Value places = iota(builder, with_axis_replaced(Shape(numbers.rank(), 1), axis, {count}), axis);
  return (numbers >> cast(places * std::countr_zero(static_cast<std::uint64_t>(radix)), numbers.dtype())) &
         (radix - 1);
}

/// The reverse of join_digits, of which the first `kept` digits are returned.
Value split_digits(Value numbers, int axis, std::int64_t radix, std::int64_t count, const Expr& kept) {
  const Value digits = digits_of(
      cast(unsqueeze(numbers, Axes{axis + 1}), numbers.dtype() == DType::U8 ? DType::I32 : DType::I64),
      axis + 1, radix, count);
  return slice(merge_axes(digits, axis, axis + 1), axis, 0, kept);
}

std::int64_t bits_in_word(DType dtype) {
  if (dtype != DType::U8 && dtype != DType::U32)
    invalid_input("expected uint8 or uint32 words, not {}", name_of(dtype));
  return 8 * size_of(dtype);
}

Value lower_pack(Operation& op) {
  const Value x = op.input(0);
  const int axis = checked_axis(op.integer("axis", -1), x.rank());
  const auto [radix, digits, width] = code_of(op);
  const DType word = op.dtype("output_type").value_or(DType::U8);
  const Value groups = join_digits(x, axis, radix, digits);
  const Value bits = split_digits(groups, axis, 2, width, groups.size(axis) * width);
  return cast(join_digits(bits, axis, 2, bits_in_word(word)), word);
}

Value lower_unpack(Operation& op) {
  const Value x = op.input(0);
  const int axis = checked_axis(op.integer("axis", -1), x.rank());
  const auto [radix, digits, width] = code_of(op);
  const Expr count = op.sizes(as_scalar(op.input(1))).front();
  const Expr used = ceil_div(count, digits) * width;
  op.require(eq(x.size(axis), ceil_div(used, bits_in_word(x.dtype()))), "{} words do not hold {} codes",
             x.size(axis), count);
  const Value bits = split_digits(x, axis, 2, bits_in_word(x.dtype()), used);
  return cast(split_digits(join_digits(bits, axis, 2, width), axis, radix, digits, count), DType::U8);
}

Value lower_mat_mul_n_bits(Operation& op) {
  const Value a = op.float_input(0);
  const Expr depth = op.positive("K");
  const Expr columns = op.positive("N");
  const Expr block = op.positive("block_size");
  const Expr blocks = ceil_div(depth, block);
  const std::int64_t bits = op.integer("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) unsupported("codes of {} bits", bits);
  if (op.flag("weight_prepacked")) unsupported("weights that are packed for a device");
  op.ignore("accuracy_level");  // It permits a loss of accuracy, and asks for none.

  const DType dtype = arithmetic_dtype(a.dtype());
  const auto by_column = [&](Value table, const Expr& count) {
    if (table.dtype() != DType::U8) return cast(reshape(table, {columns, count}), dtype);
    const Value bytes = reshape(table, {columns, ceil_div(count * bits, 8)});
    return cast(split_digits(bytes, 1, std::int64_t{1} << bits, 8 / bits, count), dtype);
  };
  const auto by_block = [&](Value table) { return unsqueeze(by_column(table, blocks), Axes{2}); };
  const Value zero_points = op.optional_input(3);
  const Value codes = split_axis(by_column(op.input(1), blocks * block), 1, blocks);
  const Value steps = zero_points ? codes - by_block(zero_points) : codes - (1 << (bits - 1));
  const Value weights = slice(merge_axes(steps * by_block(op.float_input(2)), 1, 2), 1, 0, depth);
  return cast(plus_bias(matmul(widened(a), transposed(weights)), op.optional_input(5)), a.dtype());
}

constexpr auto operators = std::to_array<Operator>({
    {"Pack", 29, lower_pack},
    {"Unpack", 29, lower_unpack},
    {"MatMulNBits", 1, lower_mat_mul_n_bits, microsoft},
});

}  // namespace

Family packing_operators() { return operators; }

}  // namespace rabbet::ops
