// Fourier transforms and their windows. A short transform, as of the frames of audio models, is one matrix
// product. A long one is a few, as far as its length has small factors.

#include <numbers>

#include "ops/arithmetic.hpp"
#include "ops/family.hpp"

namespace rabbet::ops {
namespace {

constexpr std::int64_t longest_direct_transform = 512;
constexpr std::int64_t largest_radix = 16;

/// The cosines of `count` angles that are `period` steps to the turn.
Value cosines(ir::Builder& builder, const Expr& count, const Expr& period) {
  return cos(cast(iota(builder, {count}, 0), DType::F64) * (2 * std::numbers::pi) / period);
}

/// A transform of `length` points, of which the first `made` frequencies and `parts` parts are wanted.
struct Transform {
  Expr length;
  Expr made;
  Expr parts;
  bool inverse;
};

/// What part `from` of the sample at a time adds to part `to` of a frequency. Each entry is a cosine, since
/// an imaginary part lies a quarter of a turn from the real one.
Value fourier_matrix(Value like, const Transform& how, const Shape& shape, const Expr& time, const Expr& from,
                     const Expr& frequency, const Expr& to) {
  const Expr turn = 4 * how.length;
  const Expr quarters = (how.inverse ? -4 : 4) * time * frequency + (to - from) * how.length;
  return view(cast(cosines(like.builder(), turn, turn), like.dtype()), shape, {floor_mod(quarters, turn)});
}

// In both methods x is [signals..., time, parts], and is zero past its end.

Value transform_directly(Value x, const Transform& how) {
  const int time = x.rank() - 2;
  const Shape extents = part_of(x.shape(), time);
  const Shape entries = joined(extents, {how.made, how.parts});
  const std::vector<Expr> e = indices_of(entries);
  const Value matrix = fourier_matrix(x, how, entries, e[0], e[1], e[2], e[3]);

  const Shape shape = joined(part_of(x.shape(), 0, time), {how.made, how.parts});
  const std::vector<Expr> at = indices_of(joined(shape, extents));
  const Shape summed = part_of(at, x.rank());
  return ir::contract({x, joined(part_of(at, 0, time), summed)},
                      {matrix, joined(summed, part_of(at, time, x.rank()))}, shape, extents, x.dtype());
}

/// Cooley and Tukey's step: transforms the `radix` signals that x interleaves, and joins them by one product,
/// which has the twiddle factors in it.
Value transform(Value x, const Transform& how) {
  const std::int64_t length = how.length.constant().value_or(0);
  std::int64_t radix = largest_radix;
  while (length % radix != 0) --radix;
  if (length <= longest_direct_transform || radix == 1) return transform_directly(x, how);

  const int time = x.rank() - 2;
  const Expr shorter = length / radix;
  const Shape signals = part_of(x.shape(), 0, time);
  const Shape apart = joined(signals, {radix, shorter, x.size(-1)});
  const std::vector<Expr> p = indices_of(apart);
  const Expr when = p[time + 1] * radix + p[time];
  const Value spectra =
      transform(view(x, apart, joined(part_of(p, 0, time), {when, p.back()}), when < x.size(time)),
                {shorter, shorter, 2, how.inverse});

  // The frequency is `low` plus a multiple of the shorter length. Vectors run over that multiple and the
  // parts.
  const Shape extents{radix, 2};
  const Shape made{shorter, ceil_div(how.made, shorter) * how.parts};
  const std::vector<Expr> e = indices_of(joined(made, extents));
  const Value matrix =
      fourier_matrix(x, how, joined(made, extents), e[2], e[3], e[0] + floor_div(e[1], how.parts) * shorter,
                     floor_mod(e[1], how.parts));
  const std::vector<Expr> at = indices_of(joined(joined(signals, made), extents));
  const Expr& low = at[time];
  const Value y =
      ir::contract({spectra, joined(part_of(at, 0, time), {at[time + 2], low, at.back()})},
                   {stored(matrix), part_of(at, time)}, joined(signals, made), extents, x.dtype());

  const Shape shape = joined(signals, {how.made, how.parts});
  const std::vector<Expr> q = indices_of(shape);
  return view(stored(y), shape,
              joined(part_of(q, 0, time),
                     {floor_mod(q[time], shorter), floor_div(q[time], shorter) * how.parts + q.back()}));
}

/// The transform along an axis, cut or padded to `length`. The last axis has the real and imaginary parts.
Value fourier(Operation& op, Value x, int axis, Expr length, bool inverse, bool one_sided) {
  const std::int64_t parts = op.assumptions().pin(x.size(-1));
  op.require(parts == 1 || parts == 2, "expected real or complex numbers on the last axis of {}", x.shape());
  op.require(length > 0 && length <= 1 << 24, "{} is not a possible length of a transform", length);
  // A compile for each length costs less than the square of a long one does in each call.
  if (op.expect(length > longest_direct_transform)) length = op.assumptions().pin(length);
  const bool to_real = inverse && one_sided;
  const Expr half = floor_div(length, 2) + 1;

  Axes exchanged = count_to(x.rank());
  std::swap(exchanged[axis], exchanged[x.rank() - 2]);
  x = slice(slice(widened(x), x.rank() - 1, 0, parts), axis, 0, min(x.size(axis), to_real ? half : length));
  // A frequency whose mirror image is left out counts twice.
  const Expr frequency = Expr::index(axis, x.size(axis));
  if (to_real) x = where(mask(op.builder(), frequency > 0 && 2 * frequency < length, x.shape()), x * 2, x);
  const Transform how{length, one_sided && !inverse ? half : length, to_real ? 1 : 2, inverse};
  const Value y = transpose(transform(transpose(x, exchanged), how), exchanged);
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
