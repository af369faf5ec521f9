#pragma once

#include "schedule/loop/terms.hpp"

namespace rabbet::loop {

/// Calls the body for each position in a range of `rows`, which is no longer than a vector. The loads that
/// are dense along `rows` and not along `columns` are read first, as a square, and turned in registers.
void for_each_row_of_square(Frame& frame, const Scope& scope, const Axis& rows, Range range,
                            const Axis& columns, const Lanes& lanes,
                            const std::function<void(Terms&, Val row)>& body);

}  // namespace rabbet::loop
