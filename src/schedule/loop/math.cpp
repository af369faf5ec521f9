#include "schedule/loop/math.hpp"

#include <limits>
#include <numbers>

namespace rabbet::loop {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
constexpr double ln2_high = 0x1.62ep-1;  // NOLINT(modernize-use-std-numbers)
constexpr double ln2_low = std::numbers::ln2 - ln2_high;

Val fma(Val a, Scalable auto b, Scalable auto c) { return multiply_add(a, like(a, b), like(a, c)); }
Val clamp(Val x, double low, double high) { return min(max(x, low), high); }

/// The coefficients come highest first.
Val polynomial(Val x, std::initializer_list<double> coefficients) {
  Val sum;
  for (const double coefficient : coefficients) sum = sum ? fma(sum, x, coefficient) : like(x, coefficient);
  return sum;
}

Val exp(Val x) {
  x = clamp(x, -104, 89);  // Past these the result is 0 or infinite.
  const Val n = apply(Op::Round, {x * std::numbers::log2e});
  const Val r = fma(n, -ln2_low, fma(n, -ln2_high, x));
  return scale(polynomial(r, {1.3814433e-03, 8.368797e-03, 4.1668396e-02, 1.666652e-01, 4.9999994e-01, 1, 1}),
               n);
}

Val log(Val x) {
  const Val is_subnormal = x < std::numeric_limits<float>::min();
  const Val bits = bitcast(select(is_subnormal, x * 0x1p23, x), DType::I32);
  // x = 2^exponent * (1 + f), with 1 + f between sqrt(1/2), whose bits these are, and sqrt(2).
  const Val exponent = (bits - 0x3f3504f3) >> 23;
  const Val f = bitcast(bits - (exponent << 23), DType::F32) - 1;
  const Val n = cast(select(is_subnormal, exponent - 23, exponent), DType::F32);
  // log(1 + f) = 2 atanh(s) = 2s + s^3 p(s^2), and 2s = f - s f.
  const Val s = f / (f + 2);
  const Val correction = fma(s * s, polynomial(s * s, {2.9872152e-01, 3.9977527e-01, 6.6666776e-01}), -f);
  const Val result = fma(n, ln2_high, f + fma(s, correction, n * ln2_low));
  const Val special = select(equal(x, 0), like(x, -infinity),
                             select(x < 0, like(x, std::numeric_limits<double>::quiet_NaN()), x));
  return select((x > 0) & (x < infinity), result, special);
}

Val tanh(Val x) {
  x = clamp(x, -9.5, 9.5);
  const Val above = polynomial(x * x, {1.3354745e-08, 2.0609148e-05, 3.4955924e-03, 1.338103e-01, 1});
  const Val below = polynomial(x * x, {7.776594e-07, 3.2856417e-04, 2.5876999e-02, 4.6714345e-01, 1});
  return clamp(x * above / below, -1, 1);
}

Val with_sign_of(Val x, Val size) {
  return bitcast(bitcast(size, DType::I32) | (bitcast(x, DType::I32) & INT32_MIN), DType::F32);
}

/// The `usual` result, but the C library's in the lanes that are far.
Val unless_far(Val is_far, Val usual, Op op, std::vector<Val> operands) {
  const Variable result(usual);
  // Read from a variable, the argument keeps the library call inside the branch.
  const Variable argument(operands.front());
  usual.builder().when(any(is_far), [&] {
    operands.front() = argument.get();
    result.set(select(is_far, apply(op, operands), result.get()));
  });
  return result.get();
}

Val atan(Val x) {
  const Val size = apply(Op::Abs, {x});
  const Val r = select(size > 1, like(x, 1) / size, size);
  const Val angle = fma(r * r * r,
                        polynomial(r * r, {2.92068766e-03, -1.63679104e-02, 4.32118326e-02, -7.55221248e-02,
                                           1.06660038e-01, -1.42110556e-01, 1.99937731e-01, -3.33331525e-01}),
                        r);
  constexpr double half_pi_high = std::numbers::pi_v<float> / 2;
  const Val complement = like(x, half_pi_high) - angle + (std::numbers::pi / 2 - half_pi_high);
  return with_sign_of(x, select(size > 1, complement, angle));
}

/// The second term gives back what rounding took from 1 + x.
Val log1p(Val x) {
  const Val sum = x + 1;
  const Val lost = select((sum > 0) & (sum < infinity), (x - (sum - 1)) / sum, 0);
  return select(equal(x, 0), x, log(sum) + lost);
}

/// In float64 every step is exact while the quotient is small.
Val remainder(Val x, Val y) {
  const Val a = cast(apply(Op::Abs, {x}), DType::F64);
  const Val b = cast(apply(Op::Abs, {y}), DType::F64);
  const Val rest = cast(fma(-apply(Op::Floor, {a / b}), b, a), DType::F32);
  return unless_far(~((a < b * 0x1p28) & (b < infinity)), with_sign_of(x, rest), Op::Rem, {x, y});
}

/// 1 - (1 - q)^8, for a polynomial q. Each squaring damps the errors before it as the result nears 1, and
/// that is where GELU's 1 + erf(x) has only the last bits left.
Val erf(Val x) {
  const Val size = min(apply(Op::Abs, {x}), 4);
  Val q = size * polynomial(size, {4.8422235e-06, -8.920881e-05, 5.138656e-04, -1.87997e-04, -6.5881917e-03,
                                   2.0886986e-03, 6.963041e-02, 1.4104739e-01});
  for (int squaring = 0; squaring < 3; ++squaring) q = fma(-q, q, q + q);
  return with_sign_of(x, q);
}

Val sin_or_cos(Op op, Val x) {
  // Quarter turns are taken off in float64, which is exact enough up to `reach`.
  constexpr double reach = 0x1p30;
  constexpr double half_pi_low = 6.123233995736766e-17;
  const Val wide = cast(x, DType::F64);
  const Val turns = apply(Op::Round, {wide * (2 * std::numbers::inv_pi)});
  const Val r = cast(fma(turns, -half_pi_low, fma(turns, -std::numbers::pi / 2, wide)), DType::F32);
  const Val quadrant = cast(bitcast(turns + 0x1.8p52, DType::I64), DType::I32) + (op == Op::Cos ? 1 : 0);

  const Val sine = fma(r * r * r, polynomial(r * r, {-1.9514785e-04, 8.3321575e-03, -1.6666655e-01}), r);
  const Val cosine = polynomial(r * r, {2.438292e-05, -1.3886675e-03, 4.166662e-02, -0.5, 1});
  const Val unsigned_result = select(equal(quadrant & 1, 0), sine, cosine);
  const Val result = select(equal(quadrant & 2, 0), unsigned_result, -unsigned_result);
  return unless_far(apply(Op::Abs, {x}) > reach, result, op, {x});
}

}  // namespace

Val apply_inline(Op op, std::vector<Val> operands) {
  const Val x = operands.front();
  if (x.dtype() != DType::F32) return apply(op, std::move(operands));
  switch (op) {
    case Op::Exp: return exp(x);
    case Op::Log: return log(x);
    case Op::Log1p: return log1p(x);
    case Op::Atan: return atan(x);
    case Op::Rem: return remainder(x, operands.back());
    case Op::Tanh: return tanh(x);
    case Op::Erf: return erf(x);
    case Op::Sin:
    case Op::Cos: return sin_or_cos(op, x);
    default: return apply(op, std::move(operands));
  }
}

}  // namespace rabbet::loop
