// DequantizePacked: the block formats of GGUF files. The bytes are usually a constant, which is decoded once.

#include "base/tensor.hpp"
#include "ops/family.hpp"

namespace rabbet::ops {
namespace {

/// Reads the same field of every block. All values are [blocks, count], and integers are int32.
class Blocks {
 public:
  explicit Blocks(Value rows) : rows_(rows) {}

  Value bytes(int first, int count) const { return cast(slice(rows_, 1, first, count), DType::I32); }
  Value signed_bytes(int first, int count) const {
    return cast(bitcast(slice(rows_, 1, first, count), DType::I8), DType::I32);
  }
  Value half(int at) const { return cast(bitcast(cast(pair(at), DType::U16), DType::F16), DType::F32); }
  Value single(int at) const { return bitcast(pair(at) | (pair(at + 2) << 16), DType::F32); }

  /// The bytes in runs of `run`, with room for a plane of values from each: [blocks, runs, 1, run].
  Value runs(int first, int count, int run) const {
    return reshape(bytes(first, count), {rows_.size(0), count / run, 1, run});
  }

  /// Each run of bytes gives its lowest fields of `bits` first, then the next ones, and so on.
  Value fields(int first, int count, int bits, int run) const {
    const Value plane = cast(iota(rows_.builder(), {8 / bits, 1}, 0), DType::I32);
    return merge_axes((runs(first, count, run) >> (plane * bits)) & ((1 << bits) - 1), 1, 3);
  }

 private:
  Value pair(int at) const { return bytes(at, 1) | (bytes(at + 1, 1) << 8); }

  Value rows_;
};

Value as_float(Value integers) { return cast(integers, DType::F32); }

/// Each of a block's scales serves an equal share of its codes.
Value spread(Value scales, Value codes) {
  const std::vector<Expr> at = indices_of(codes.shape());
  return view(scales, codes.shape(), {at[0], floor_div(at[1], floor_div(codes.size(1), scales.size(1)))});
}

Value scaled_by(Value scales, Value codes) { return spread(scales, codes) * as_float(codes); }

Value looked_up(Value codes, std::initializer_list<std::int32_t> table) {
  const Tensor entries = dense_copy(Tensor::borrow(DType::I32, {std::ssize(table)}, table.begin()));
  return gather(codes.builder().constant(entries), Values{cast(codes, DType::I64)}, codes.shape());
}

Value nonlinear(Value codes) {
  return looked_up(codes, {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113});
}

/// Twice the float4 with these bits. The scales of its formats are halved to match.
Value doubled_float4(Value codes) {
  return looked_up(codes, {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12});
}

Value nibbles(const Blocks& b, int first) { return b.fields(first, 16, 4, 16); }
Value five_bits(const Blocks& b, int first) {
  return nibbles(b, first + 4) | (b.fields(first, 4, 1, 1) << 4);
}

Value q1_0(const Blocks& b) { return scaled_by(b.half(0), (b.fields(2, 16, 1, 1) * 2) - 1); }
Value q2_0(const Blocks& b) { return scaled_by(b.half(0), b.fields(2, 16, 2, 1) - 1); }
Value q4_0(const Blocks& b) { return scaled_by(b.half(0), nibbles(b, 2) - 8); }
Value q4_1(const Blocks& b) { return scaled_by(b.half(0), nibbles(b, 4)) + b.half(2); }
Value q5_0(const Blocks& b) { return scaled_by(b.half(0), five_bits(b, 2) - 16); }
Value q5_1(const Blocks& b) { return scaled_by(b.half(0), five_bits(b, 4)) + b.half(2); }
Value q8_0(const Blocks& b) { return scaled_by(b.half(0), b.signed_bytes(2, 32)); }
Value q8_1(const Blocks& b) { return scaled_by(b.half(0), b.signed_bytes(4, 32)); }
Value q8_k(const Blocks& b) { return scaled_by(b.single(0), b.signed_bytes(4, 256)); }
Value iq4_nl(const Blocks& b) { return scaled_by(b.half(0), nonlinear(nibbles(b, 2))); }
Value tq2_0(const Blocks& b) { return scaled_by(b.half(64), b.fields(0, 64, 2, 32) - 1); }

Value q2_k(const Blocks& b) {
  const Value codes = b.fields(16, 64, 2, 32);
  const Value both = b.bytes(0, 16);
  return scaled_by(scaled_by(b.half(80), both & 15), codes) - spread(scaled_by(b.half(82), both >> 4), codes);
}

Value q3_k(const Blocks& b) {
  const Value scales = (b.fields(96, 8, 4, 8) | (b.fields(104, 4, 2, 4) << 4)) - 32;
  const Value codes = (b.fields(32, 64, 2, 32) | (b.fields(0, 32, 1, 32) << 2)) - 4;
  return scaled_by(scaled_by(b.half(108), scales), codes);
}

/// Eight scales and eight offsets of 6 bits, of which the last four borrow the top bits of the first four.
Value with_six_bit_scales(const Blocks& b, Value codes) {
  const auto eight = [&](int factor, int first, Value low_bits) {
    const Value own = b.bytes(first, 4);
    return scaled_by(b.half(factor), ir::concat(Values{own & 63, low_bits | ((own >> 6) << 4)}, 1));
  };
  const Value shared = b.bytes(12, 4);
  return scaled_by(eight(0, 4, shared & 15), codes) - spread(eight(2, 8, shared >> 4), codes);
}

Value q4_k(const Blocks& b) { return with_six_bit_scales(b, b.fields(16, 128, 4, 32)); }
Value q5_k(const Blocks& b) {
  return with_six_bit_scales(b, b.fields(48, 128, 4, 32) | (b.fields(16, 32, 1, 32) << 4));
}

Value q6_k(const Blocks& b) {
  const Value codes = (b.fields(0, 128, 4, 64) | (b.fields(128, 64, 2, 32) << 4)) - 32;
  return scaled_by(scaled_by(b.half(208), b.signed_bytes(192, 16)), codes);
}

Value iq4_xs(const Blocks& b) {
  const Value scales = (b.fields(4, 4, 4, 1) | (b.fields(2, 2, 2, 1) << 4)) - 32;
  return scaled_by(scaled_by(b.half(0), scales), nonlinear(b.fields(8, 128, 4, 16)));
}

/// A byte is a fraction of 256, whose first digits in base 3 are the codes.
Value tq1_0(const Blocks& b) {
  const auto digits = [&](int first, int run, int count) {
    const Value fractions = b.runs(first, run, run);
    const Value powers = looked_up(iota(fractions.builder(), {count, 1}, 0), {1, 3, 9, 27, 81});
    return merge_axes((((fractions * powers) & 255) * 3) >> 8, 1, 3);
  };
  return scaled_by(b.half(52),
                   ir::concat(Values{digits(0, 32, 5), digits(32, 16, 5), digits(48, 4, 4)}, 1) - 1);
}

Value mxfp4(const Blocks& b) {
  const Value exponent = b.bytes(0, 1);  // Of 2^(exponent - 128), of which the first two are subnormal.
  const Value scale = where(exponent < 2, (exponent + 1) << 21, (exponent - 1) << 23);
  return scaled_by(bitcast(scale, DType::F32), doubled_float4(nibbles(b, 1)));
}

Value nvfp4(const Blocks& b) {
  const Value bytes = b.bytes(0, 4);  // Floats of 4 and 3 bits, with a bias of 8.
  const Value code = where(equal(bytes, 127), 0, bytes & 127);
  const Value normal = bitcast((code << 20) + ((127 - 8) << 23), DType::F32);
  return scaled_by(where(code < 8, as_float(code) * 0x1p-10, normal), doubled_float4(b.fields(4, 32, 4, 8)));
}

struct Format {
  std::string_view name;
  int elements;
  int bytes;
  Value (*decode)(const Blocks&);
};

constexpr auto formats = std::to_array<Format>({
    {"gguf:q1_0", 128, 18, q1_0},      {"gguf:q2_0", 64, 18, q2_0},    {"gguf:q4_0", 32, 18, q4_0},
    {"gguf:q4_1", 32, 20, q4_1},       {"gguf:q5_0", 32, 22, q5_0},    {"gguf:q5_1", 32, 24, q5_1},
    {"gguf:q8_0", 32, 34, q8_0},       {"gguf:q8_1", 32, 36, q8_1},    {"gguf:q2_k", 256, 84, q2_k},
    {"gguf:q3_k", 256, 110, q3_k},     {"gguf:q4_k", 256, 144, q4_k},  {"gguf:q5_k", 256, 176, q5_k},
    {"gguf:q6_k", 256, 210, q6_k},     {"gguf:q8_k", 256, 292, q8_k},  {"gguf:iq4_nl", 32, 18, iq4_nl},
    {"gguf:iq4_xs", 256, 136, iq4_xs}, {"gguf:tq1_0", 256, 54, tq1_0}, {"gguf:tq2_0", 256, 66, tq2_0},
    {"gguf:mxfp4", 32, 17, mxfp4},     {"gguf:nvfp4", 64, 36, nvfp4},
});

Value lower_dequantize_packed(Operation& op) {
  const auto name = op.attribute<std::string>("format");
  const auto* format = std::ranges::find(formats, name, &Format::name);
  if (format == formats.end()) unsupported("the format '{}'", name);
  const Shape shape = sizes_attribute(op, "shape", op.attribute<Ints>("shape").size(), 0);
  op.require(!shape.empty() && op.expect(eq(floor_mod(shape.back(), format->elements), 0)),
             "expected a shape that ends with a multiple of {}, not {}", format->elements, shape);
  const Expr count = floor_div(product(shape), format->elements);
  const Value bytes = with_shape(op.input(0), {count * format->bytes}, "x");
  if (bytes.dtype() != DType::U8) invalid_input("expected uint8, not {}", name_of(bytes.dtype()));
  const DType dtype = op.dtype("output_dtype").value_or(DType::F32);
  if (count == 0) return op.builder().literal(0, dtype, shape);
  return cast(reshape(format->decode(Blocks(reshape(bytes, {count, format->bytes}))), shape), dtype);
}

constexpr auto operators = std::to_array<Operator>({
    {"DequantizePacked", 29, lower_dequantize_packed},
});

}  // namespace

Family gguf_operators() { return operators; }

}  // namespace rabbet::ops
