#pragma once

#include "ops/arguments.hpp"

namespace rabbet::ops {

/// [batch, length, heads * size] as [batch, heads, length, size].
Value split_heads(Value x, const Expr& heads);
Value merge_heads(Value x);
/// Keys or values, after those of the past, if there are any.
Value after_past(Value past, Value x);
/// x times the scale, of which 0 stands for one over the root of the head size.
Value scaled_for_heads(Value x, double scale, const Expr& head_size);

/// Scaled dot-product attention, step by step. What goes in and out is [batch, heads, length, size], or
/// broadcasts to [batch, heads, queries, keys]. Several query heads may share one head of keys and values.
class Attention {
 public:
  Attention(Value queries, Value keys, double scale);

  /// Bounds the scores softly, if the limit is positive.
  void cap(double limit);
  void add(Value bias);
  void allow_only(Value allowed);
  /// Turns the scores into probabilities, which are zeros where no key is allowed. A sink is the score of one
  /// more key, which has no value.
  void normalize(std::optional<DType> precision = std::nullopt, Value sink = {});

  /// The scores, or the probabilities, as they are now.
  Value scores() const;
  Value weighted(Value values) const;

  /// For masks.
  Value query_positions() const;
  Value key_positions() const;

 private:
  Value grouped(Value x) const;

  Shape shape_;
  DType dtype_;
  Value scores_;  ///< Its heads are two axes: the head of the keys, and the query heads that share it.
};

}  // namespace rabbet::ops
