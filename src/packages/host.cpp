#include "packages/host.hpp"

#include "base/error.hpp"
#include "base/log.hpp"

namespace rabbet::packages {
namespace {

ErrorKind kind_of(RabbetStatus status) {
  switch (status) {
    case RABBET_INVALID_INPUT: return ErrorKind::InvalidInput;
    case RABBET_INVALID_MODEL: return ErrorKind::InvalidModel;
    case RABBET_UNSUPPORTED: return ErrorKind::Unsupported;
    case RABBET_OUT_OF_MEMORY: return ErrorKind::OutOfMemory;
    default: return ErrorKind::Internal;
  }
}

std::string_view text_of(const char* message) { return message != nullptr ? message : ""; }

}  // namespace

RabbetStatus Host::note_failure(RabbetHost* host, RabbetStatus status, const char* message) {
  static_cast<Host*>(host)->serve([&] { rabbet::fail(kind_of(status), "{}", text_of(message)); });
  return status;
}

void Host::write_log(RabbetHost* host, std::int32_t level, const char* message) {
  Host& self = *static_cast<Host*>(host);
  self.serve([&] {
    const std::string line = fmt::format("package '{}': {}", self.package_, text_of(message));
    level == RABBET_LOG_INFO ? Log().info(line) : Log().warn(line);
  });
}

void Host::report(RabbetStatus status) const {
  const auto named = [&](ErrorKind kind, std::string_view message) {
    return Error(kind, fmt::format("package '{}': {}", package_, message));
  };
  if (!error_) throw named(kind_of(status), fmt::format("failed with status {}", status));
  try {
    std::rethrow_exception(error_);
  } catch (const Error& error) {
    throw named(error.kind(), error.what());
  } catch (const std::exception& error) {
    throw named(ErrorKind::Internal, error.what());
  } catch (...) {
    throw named(ErrorKind::Internal, "an exception of an unknown type");
  }
}

}  // namespace rabbet::packages
