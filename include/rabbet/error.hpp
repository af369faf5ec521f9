#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#define RABBET_API __attribute__((visibility("default")))

namespace rabbet {

enum class ErrorKind : std::uint8_t {
  InvalidModel,  ///< The file cannot be read, or is not a well-formed model.
  InvalidInput,  ///< Tensors or options break a rule of the model or of one of its operators.
  Unsupported,   ///< The request is valid, and Rabbet cannot serve it.
  OutOfMemory,
  Internal,  ///< A bug in Rabbet.
};

/// Every error that Rabbet reports. The model that threw it stays usable.
class RABBET_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace rabbet
