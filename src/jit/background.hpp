#pragma once

// Work that no call waits for, done by one thread for the whole process, which exists only while there is
// some.

#include <functional>

namespace rabbet::jit::background {

/// A job that is finished even if the process is about to exit. It owns all that it uses, and must not throw.
void submit(std::function<void()> job);

/// A job that is dropped if its owner withdraws, or the process exits, before it starts.
void offer(const void* owner, std::function<void()> job);

/// Drops the owner's jobs, and waits if one of them is running.
void withdraw(const void* owner);

/// Returns when all the jobs are done.
void drain();

}  // namespace rabbet::jit::background
