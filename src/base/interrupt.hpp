#pragma once

#include "rabbet/interrupt.hpp"

namespace rabbet {

/// For work that holds a lock. A watch's question may wait for a thread that waits for that lock, as Python's
/// does during a fork, so under a watch the work gets a thread of its own and the caller does the asking.
void run_interruptibly(const std::function<void()>& work);

}  // namespace rabbet
