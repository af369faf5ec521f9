// Fourier transforms and their windows. A transform is a matrix product, which suits the short frames of
// audio models but takes quadratic time and memory.

#include <numbers>

#include "ops/arithmetic.hpp"
#include "ops/family.hpp"

namespace rabbet::ops {
namespace {

/// The cosines of `count` angles that are `period` steps to the turn.
Value cosines(ir::Builder& builder, const Expr& count, const Expr& period) {
  return cos(cast(iota(builder, {count}, 0), DType::F64) * (2 * std::numbers::pi) / period);
}

/// The transform along an axis, cut or padded to `length`. The last axis has the real and imaginary parts.
Value fourier(Operation& op, Value x, int axis, const Expr& length, bool inverse, bool one_sided) {
  const std::int64_t parts = op.assumptions().pin(x.size(-1));
  op.require(parts == 1 || parts == 2, "expected real or complex numbers on the last axis of {}", x.shape());
  op.require(length > 0 && length <= 1 << 24, "{} is not a possible length of a transform", length);
  const bool to_real = inverse && one_sided;
  const Expr half = floor_div(length, 2) + 1;
  const Shape extents{min(x.size(axis), to_real ? half : length), parts};
  const Shape made{one_sided && !inverse ? half : length, to_real ? 1 : 2};

  // Each entry is a cosine, since an imaginary part lies a quarter of a turn from the real one.
  const Shape entries = joined(extents, made);
  const std::vector<Expr> e = indices_of(entries);
  const Expr quarters = (inverse ? -4 : 4) * e[0] * e[2] + (e[3] - e[1]) * length;
  const DType dtype = arithmetic_dtype(x.dtype());
  Value matrix = view(cast(cosines(op.builder(), 4 * length, 4 * length), dtype), entries,
                      {floor_mod(quarters, 4 * length)});
  // A frequency whose mirror image is left out counts twice.
  if (to_real) matrix = where(mask(op.builder(), e[0] > 0 && 2 * e[0] < length, entries), matrix * 2, matrix);

  Shape shape = x.shape();
  shape[axis] = made[0];
  shape.back() = made[1];
  const int rank = x.rank();
  const std::vector<Expr> at = indices_of(joined(shape, extents));
  std::vector<Expr> in_x = part_of(at, 0, rank);
  in_x[axis] = at[rank];
  in_x.back() = at[rank + 1];
  const Value y = ir::contract({x, in_x}, {matrix, {at[rank], at[rank + 1], at[axis], at[rank - 1]}}, shape,
                               extents, dtype);
  return cast(inverse ? y / length : y, op.input(0).dtype());
}

Value lower_dft(Operation& op) {
  const Value x = with_rank_at_least(op.float_input(0), 2, "the input");
  const Value given_axis = op.optional_input(2);
  const std::int64_t stated = op.opset() < 20 ? op.integer("axis", 1)
                              : given_axis    ? op.assumptions().pin(op.scalar(given_axis))
                                              : -2;
  const int axis = checked_axis(stated, x.rank());
  op.require(axis < x.rank() - 1, "the last axis holds the parts of a number, and cannot be transformed");
  const bool inverse = op.flag("inverse");
  const bool one_sided = op.flag("onesided");
  const Value length = op.optional_input(1);
  const Expr whole = inverse && one_sided ? 2 * (x.size(axis) - 1) : x.size(axis);
  return fourier(op, x, axis, length ? op.scalar(length) : whole, inverse, one_sided);
}

Value lower_stft(Operation& op) {
  // PyTorch's exporter leaves out the last axis of a real signal, and ONNX Runtime lets it.
  const Value signal = op.float_input(0);
  const Value x = signal.rank() == 2 ? unsqueeze(signal, Axes{2}) : with_rank(signal, 3, "the signal");
  const Expr step = op.scalar(op.input(1));
  const Value window = op.optional_input(2);
  const Value stated = op.optional_input(3);
  const Expr length = stated   ? op.scalar(stated)
                      : window ? with_rank(window, 1, "the window").size(0)
                               : x.size(1);
  op.require(step > 0 && length > 0 && length <= x.size(1),
             "cannot take frames of {} in steps of {} from {} samples", length, step, x.size(1));
  const Shape shape{x.size(0), floor_div(x.size(1) - length, step) + 1, length, x.size(2)};
  const std::vector<Expr> at = indices_of(shape);
  Value frames = widened(view(x, shape, {at[0], at[1] * step + at[2], at[3]}));
  if (window) frames = frames * along_axis(widened(window), frames, 2, "the window");
  return fourier(op, frames, 2, length, /*inverse=*/false, op.flag("onesided", true));
}

Value as_stated_dtype(Operation& op, Value x) {
  return cast(x, op.dtype("output_datatype").value_or(DType::F32));
}

/// a - b cos(t) + c cos(2t), over one turn.
Value cosine_window(Operation& op, double a, double b, double c = 0) {
  const Expr size = op.sizes(as_scalar(op.input(0))).front();
  const Value wave = cosines(op.builder(), size, op.flag("periodic", true) ? size : size - 1);
  return as_stated_dtype(op, a - wave * b + (square(wave) * 2 - 1) * c);
}

Value lower_hann_window(Operation& op) { return cosine_window(op, 0.5, 0.5); }
Value lower_blackman_window(Operation& op) { return cosine_window(op, 0.42, 0.5, 0.08); }

Value lower_hamming_window(Operation& op) {
  if (op.opset() < 29) return cosine_window(op, 25.0 / 46, 21.0 / 46);
  return cosine_window(op, op.real("alpha", 0.54F), op.real("beta", 0.46F));
}

/// Triangles whose corners are evenly spaced in pitch, each rounded down to a bin of the spectrum.
Value lower_mel_weight_matrix(Operation& op) {
  const auto number = [&](int position) { return cast(as_scalar(op.input(position)), DType::F64); };
  const Expr bands = op.sizes(as_scalar(op.input(0))).front();
  const Expr length = op.sizes(as_scalar(op.input(1))).front();
  const Value lowest = log(number(3) / 700 + 1);
  const Value spacing = (log(number(4) / 700 + 1) - lowest) / (bands + 2);
  const Value hertz =
      (exp(cast(iota(op.builder(), {bands + 2}, 0), DType::F64) * spacing + lowest) - 1) * 700;
  const Value corners = floor(hertz * (length + 1) / number(2));
  const Value left = slice(corners, 0, 0, bands);
  const Value peak = slice(corners, 0, 1, bands);
  const Value right = slice(corners, 0, 2, bands);
  const Value bin = cast(iota(op.builder(), {floor_div(length, 2) + 1, 1}, 0), DType::F64);
  const Value slope = where(bin < peak, (bin - left) / (peak - left), (right - bin) / (right - peak));
  return as_stated_dtype(op, where(equal(bin, peak), 1, where((bin > left) & (bin < right), slope, 0)));
}

constexpr auto operators = std::to_array<Operator>({
    {"BlackmanWindow", 17, lower_blackman_window},
    {"DFT", 17, lower_dft},
    {"HammingWindow", 17, lower_hamming_window},
    {"HannWindow", 17, lower_hann_window},
    {"MelWeightMatrix", 17, lower_mel_weight_matrix},
    {"STFT", 17, lower_stft},
});

}  // namespace

Family signal_operators() { return operators; }

}  // namespace rabbet::ops
