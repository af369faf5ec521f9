#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/environment.hpp"

namespace rabbet {

Log::Log()
    : logger_(std::make_shared<spdlog::logger>("rabbet", std::make_shared<spdlog::sinks::stderr_sink_mt>())) {
  // spdlog takes a name that it does not know for "off", and a misspelling must not hide warnings.
  const std::string name = environment("RABBET_LOG").value_or("warn");
  const auto level = spdlog::level::from_str(name);
  logger_->set_level(level == spdlog::level::off && name != "off" ? spdlog::level::warn : level);
}

void Log::warn(const std::string& message) const { logger_->warn(message); }
void Log::info(const std::string& message) const { logger_->info(message); }

}  // namespace rabbet
