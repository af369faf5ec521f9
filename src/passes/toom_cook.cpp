#include "passes/toom_cook.hpp"

#include <cmath>

#include "base/algorithm.hpp"
#include "ir/elementwise.hpp"

namespace rabbet::passes {
namespace {

using ir::Value;

/// Near 1 and exact in binary, which keeps the error within a few times that of the plain sum.
std::vector<double> points_for(int products) {
  if (products == 4) return {1, -1, 0};
  if (products == 6) return {0.625, -0.625, 1.5, -1.5, 0};
  ensure(products >= 4 && products <= 8, "no points for this filter");
  std::vector<double> points{1, -1, 0.5, -0.5, 2, -2, 0};
  points.resize(products - 1);
  return points;
}

/// The coefficients, lowest first, of the polynomial whose roots are the points but one.
std::vector<double> vanishing_at(const std::vector<double>& points, int except) {
  std::vector<double> polynomial{1};
  for (const int i : count_to(points.size())) {
    if (i == except) continue;
    polynomial.insert(polynomial.begin(), 0);
    for (std::size_t power = 0; power + 1 < polynomial.size(); ++power)
      polynomial[power] -= points[i] * polynomial[power + 1];
  }
  return polynomial;
}

Value add_multiple(Value sum, double factor, Value term) {
  if (factor == 0) return sum;
  if (factor != 1) term = term * factor;
  return sum ? sum + term : term;
}

/// Every second term, from the highest down, where the coefficient is often 1.
Value alternate_terms(const std::vector<double>& coefficients, const std::vector<Value>& values,
                      int highest) {
  Value sum;
  for (int i = highest; i >= 0; i -= 2) sum = add_multiple(sum, coefficients[i], values[i]);
  return sum;
}

}  // namespace

ToomCook::ToomCook(int outputs, int taps) : outputs_(outputs), taps_(taps), points_(points_for(products())) {}

double ToomCook::filter_weight(int product, int tap) const {
  if (product == products() - 1) return tap == taps_ - 1 ? 1 : 0;
  double weight = std::pow(points_[product], tap);
  for (const double other : points_) {
    if (other != points_[product]) weight /= points_[product] - other;
  }
  return weight;
}

std::vector<Value> ToomCook::transform_inputs(const std::vector<Value>& inputs) const {
  std::vector<Value> factors;
  for (int i = 0; i < products(); ++i) {
    const std::vector<double> polynomial = vanishing_at(points_, i);
    const int degree = static_cast<int>(polynomial.size()) - 1;
    const Value same_parity = alternate_terms(polynomial, inputs, degree);
    const Value other_parity = alternate_terms(polynomial, inputs, degree - 1);
    if (!other_parity) {
      factors.push_back(same_parity);
      continue;
    }
    // The polynomials of x and -x differ only in the sign of one half.
    append(factors, std::array{same_parity + other_parity, same_parity - other_parity});
    ++i;
  }
  return factors;
}

std::vector<Value> ToomCook::transform_products(const std::vector<Value>& products) const {
  return map_to_vector(count_to(outputs_), [&](int output) {
    Value sum;
    if (output == 0 && points_.back() == 0) sum = products[points_.size() - 1];
    if (output == outputs_ - 1) sum = products.back();
    for (std::size_t i = 0; i + 1 < points_.size(); i += 2) {
      const Value pair = output % 2 == 0 ? products[i] + products[i + 1] : products[i] - products[i + 1];
      sum = add_multiple(sum, std::pow(points_[i], output), pair);
    }
    return sum;
  });
}

}  // namespace rabbet::passes
