#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/environment.hpp"

namespace rabbet {

Log::Log()
    : logger_(std::make_shared<spdlog::logger>("rabbet", std::make_shared<spdlog::sinks::stderr_sink_mt>())) {
  logger_->set_level(spdlog::level::from_str(environment("RABBET_LOG").value_or("warn")));
}

void Log::warn(const std::string& message) const { logger_->warn(message); }
void Log::info(const std::string& message) const { logger_->info(message); }

}  // namespace rabbet
