#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "rabbet/tensor.hpp"
#include "shape/expr.hpp"

namespace rabbet {

/// No tensor that fits in memory has a longer axis or a wider stride.
inline constexpr std::int64_t max_size = std::int64_t{1} << 48;

/// Where in a call's inputs a symbol's value is found.
struct SymbolSource {
  enum class Kind : std::uint8_t { Size, Stride, Element };

  /// A floating-point element reads as its bits.
  std::int64_t read(const Tensor& tensor) const;
  /// Such as "x.shape[1]".
  std::string name(const std::string& input_name) const;

  Kind kind = Kind::Size;
  int input = 0;
  std::vector<std::int64_t> position;  ///< The axis, or the position of the element.
};

struct InputForm {
  static InputForm of(const Tensor& tensor) { return {tensor.dtype, static_cast<int>(tensor.shape.size())}; }
  bool operator==(const InputForm&) const = default;

  DType dtype = DType::F32;
  int rank = 0;
};

/// The conditions under which compiled code is right.
struct Guard {
  std::vector<InputForm> inputs;
  std::vector<SymbolSource> symbols;
  /// To be checked in order: each may rely on those before it, for instance to read an element.
  std::vector<Expr> conditions;
  /// Words for those conditions, by position, whose formulas would not help a reader.
  std::map<std::size_t, std::string> captions;
};

}  // namespace rabbet
