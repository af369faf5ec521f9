#pragma once

#include <exception>
#include <string>

#include "rabbet/plugin.h"

namespace rabbet::packages {

/// Rabbet's side of one call into a package. Exceptions become status codes on the way in, and status codes
/// exceptions on the way out.
class Host : public RabbetHost {
 public:
  explicit Host(const std::string& package)
      : RabbetHost{sizeof(RabbetHost), note_failure, write_log}, package_(package) {}
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  /// Throws the first error that came up in the function, under the package's name.
  template <class Context>
  void call(RabbetStatus (*function)(Context*), Context& context) {
    RabbetStatus status = RABBET_FAILED;
    serve([&] { status = function(&context); });
    if (status != RABBET_OK || error_) report(status);
  }

  /// Does work that the package asked for, and keeps any exception until the package has returned.
  RabbetStatus serve(const auto& work) noexcept {
    try {
      work();
      return RABBET_OK;
    } catch (...) {
      if (!error_) error_ = std::current_exception();
      return RABBET_FAILED;
    }
  }

 private:
  static RabbetStatus note_failure(RabbetHost* host, RabbetStatus status, const char* message);
  static void write_log(RabbetHost* host, std::int32_t level, const char* message);
  [[noreturn]] void report(RabbetStatus status) const;

  const std::string& package_;
  std::exception_ptr error_;
};

/// One call into a package that asks for no service beyond the host's own.
template <class Context>
void call_package(const std::string& package, RabbetStatus (*function)(Context*), Context& context) {
  Host host(package);
  context.struct_size = sizeof context;
  context.host = &host;
  host.call(function, context);
  context.host = nullptr;
}

/// The host of a context, as the class that made the context.
template <class Derived = Host>
Derived& host_of(const auto* context) {
  return *static_cast<Derived*>(context->host);
}

}  // namespace rabbet::packages
