#pragma once

#include <memory>
#include <string>

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming)
}

namespace rabbet {

/// Writes to standard error, at the level that RABBET_LOG named when it was made. The default is "warn".
class Log {
 public:
  Log();

  void warn(const std::string& message) const;
  void info(const std::string& message) const;

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace rabbet
