#pragma once

#include <string>

#include "rabbet/error.hpp"

namespace rabbet::onnx {

/// Runs `read`, and starts the message of its error with `place()`. Whatever rule is broken, such as a size
/// that overflows, it is the model that broke it.
template <class Place, class Read>
auto within(Place place, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    const ErrorKind kind = error.kind() == ErrorKind::InvalidInput ? ErrorKind::InvalidModel : error.kind();
    throw Error(kind, place() + ": " + error.what());
  }
}

}  // namespace rabbet::onnx
