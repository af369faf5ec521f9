#pragma once

#include "base/memory.hpp"

namespace rabbet::codegen {

/// LLVM aborts, or is left holding a lock, when an allocation fails. So before it starts, this fails unless
/// the system would grant far more than it is likely to need.
inline void require_headroom(std::size_t bytes) {
  constexpr std::int64_t least = 32 << 20;
  allocate_pages(least + static_cast<std::int64_t>(bytes));
}

}  // namespace rabbet::codegen
