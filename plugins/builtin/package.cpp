#include <array>

#include "operators.hpp"

/// Linked into Rabbet, so it needs no manifest, and leaves the name rabbet_package to others.
extern "C" const RabbetPackage* rabbet_builtin_package() {
  using namespace rabbet::builtin;
  static constexpr std::array operators{&non_max_suppression,
                                        &regex_full_match,
                                        &string_cast,
                                        &string_cast_like,
                                        &string_concat,
                                        &string_equal,
                                        &string_normalizer,
                                        &string_split_counts,
                                        &string_split_parts,
                                        &tf_idf_vectorizer,
                                        &top_k,
                                        &unique};
  static constexpr RabbetPackage table{sizeof table, RABBET_ABI_VERSION, operators.size(), operators.data()};
  return &table;
}
