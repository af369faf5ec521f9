#pragma once

#include "ir/builder.hpp"

namespace rabbet::passes {

/// F(m, r): m outputs of a filter of r taps from m + r - 1 products, where the plain way takes m * r. Filter
/// and input are evaluated as polynomials at some points and at infinity, multiplied there, and interpolated.
class ToomCook {
 public:
  /// For 4 to 8 products.
  ToomCook(int outputs, int taps);

  int outputs() const { return outputs_; }
  int taps() const { return taps_; }
  int products() const { return outputs_ + taps_ - 1; }

  /// What a tap adds to the filter's factor of a product.
  double filter_weight(int product, int tap) const;
  /// The other factor of each product, from as many consecutive inputs.
  std::vector<ir::Value> transform_inputs(const std::vector<ir::Value>& inputs) const;
  std::vector<ir::Value> transform_products(const std::vector<ir::Value>& products) const;

 private:
  int outputs_;
  int taps_;
  std::vector<double> points_;  ///< In pairs x, -x; and then 0, if their number is odd.
};

}  // namespace rabbet::passes
