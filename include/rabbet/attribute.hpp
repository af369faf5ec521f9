#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "rabbet/tensor.hpp"

namespace rabbet {

/// A value takes the alternative that holds it exactly: a string literal is a string, and never a bool.
using Attribute = std::variant<std::int64_t, bool, double, std::string, std::vector<std::int64_t>,
                               std::vector<bool>, std::vector<double>, std::vector<std::string>,
                               std::vector<std::vector<std::int64_t>>, Tensor>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

}  // namespace rabbet
