#pragma once

// The operators that Rabbet does not generate, because they sort.

#include "rabbet/plugin.h"

namespace rabbet::builtin {

extern const RabbetOperator non_max_suppression;
extern const RabbetOperator top_k;
extern const RabbetOperator unique;

}  // namespace rabbet::builtin
