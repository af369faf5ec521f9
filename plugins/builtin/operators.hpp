#pragma once

// The operators that Rabbet does not generate, because they sort or read strings.

#include "rabbet/plugin.h"

namespace rabbet::builtin {

extern const RabbetOperator non_max_suppression;
extern const RabbetOperator regex_full_match;
extern const RabbetOperator string_cast;
extern const RabbetOperator string_cast_like;
extern const RabbetOperator string_concat;
extern const RabbetOperator string_equal;
extern const RabbetOperator string_normalizer;
extern const RabbetOperator string_split_counts;
extern const RabbetOperator string_split_parts;
extern const RabbetOperator tf_idf_vectorizer;
extern const RabbetOperator top_k;
extern const RabbetOperator unique;

}  // namespace rabbet::builtin
