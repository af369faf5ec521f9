#include "base/digest.hpp"

#include <fmt/core.h>

namespace rabbet {

std::string to_hex(const Digest& digest) { return fmt::format("{:016x}{:016x}", digest.high, digest.low); }

}  // namespace rabbet
