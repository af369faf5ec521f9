#pragma once

// The sliding windows of convolutions and poolings, over tensors of shape [batch, channels, spatial...].

#include "ops/arguments.hpp"

namespace rabbet::ops {

/// How the windows slide along one spatial axis.
struct Window {
  /// The distance that one window covers.
  Expr span() const { return (taps - 1) * dilation + 1; }
  /// Where a tap of a window lies, counted from the start of the padding.
  Expr position(const Expr& window, const Expr& tap) const { return window * stride + tap * dilation; }

  Expr taps;
  Expr stride;
  Expr dilation;
  Expr before;    ///< Padding.
  Expr after;     ///< Padding.
  Expr overhang;  ///< How far past the padding the last window may reach.
  Expr count;     ///< Of windows.
};

using Windows = std::vector<Window>;

/// From the attributes strides, dilations and pads. The counts are not yet known.
Windows stated_windows(Operation& op, const Shape& kernel);

/// How a total amount of padding is shared out. The odd one goes after the tensor if `upper`.
void share_padding(Window& window, const Expr& total, bool upper);

std::string_view auto_pad_of(Operation& op);

/// The stated windows, with auto_pad applied, counted over these spatial sizes.
Windows sliding_windows(Operation& op, const Shape& sizes, const Shape& kernel, bool round_up = false);

/// x with the border that the windows reach into.
Value padded(Value x, const Windows& windows, ir::Number fill);

/// Where the taps lie in the padded tensor, given which windows and which taps they are.
std::vector<Expr> tap_positions(const Windows& windows, std::span<const Expr> which,
                                std::span<const Expr> taps);

}  // namespace rabbet::ops
