#pragma once

#include <new>

#include "base/error.hpp"
#include "rabbet/interrupt.hpp"

namespace rabbet {

/// So that every error that leaves the library is a rabbet::Error.
template <class Function>
auto translating_errors(const Function& function) {
  try {
    return function();
  } catch (const Error&) {
    throw;
  } catch (const Interrupted&) {
    throw;
  } catch (const std::bad_alloc&) {
    fail(ErrorKind::OutOfMemory, "out of memory");
  } catch (const std::exception& error) {
    bug(error.what());
  }
}

}  // namespace rabbet
