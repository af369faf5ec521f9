#pragma once

#include "ir/builder.hpp"

namespace rabbet::passes {

/// Trades multiplications for additions, by Winograd's identity of 1968:
///
///   x0 w0 + x1 w1 = (x0 + w1)(x1 + w0) - x0 x1 - w0 w1
///
/// The last two terms are summed once for each row and once for each column. With two of every three terms
/// paired, a processor whose adders would idle in a matrix product does three terms in the time of two.
///
/// Adding x to w is as accurate as the plain sum only if the two are about equally large, so both are first
/// scaled by powers of two, which is exact. An error then is small beside the other results of its row. With
/// sparse weights that could be large beside the result itself, so those are left alone.
ir::Program pair_products(const ir::Program& program, Assumptions& assumptions);

}  // namespace rabbet::passes
