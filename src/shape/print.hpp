#pragma once

#include <span>
#include <string>

#include "shape/expr.hpp"

namespace rabbet {

/// Symbols print by their names where those are given, and else as s0, s1, ...; indices as i0, i1, ...
std::string to_string(const Expr& expr, std::span<const std::string> symbol_names = {});

/// Such as "[s0, 384]".
std::string to_string(std::span<const Expr> list, std::span<const std::string> symbol_names = {});

}  // namespace rabbet
