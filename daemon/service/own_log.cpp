#include "daemon/service/own_log.h"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

namespace oddline {
namespace {

class SyslogPriority : public spdlog::custom_flag_formatter {
  void format(const spdlog::details::log_msg& message, const std::tm&, spdlog::memory_buf_t& out) override {
    out.push_back("7764326"[message.level]);  // From trace to off.
  }
  std::unique_ptr<custom_flag_formatter> clone() const override { return std::make_unique<SyslogPriority>(); }
};

bool stderr_is_journal() {
  const char* journal = std::getenv("JOURNAL_STREAM");
  struct stat file{};
  return journal != nullptr && ::fstat(STDERR_FILENO, &file) == 0 &&
         journal == fmt::format("{}:{}", file.st_dev, file.st_ino);
}

}  // namespace

void open_own_log() {
  auto formatter = std::make_unique<spdlog::pattern_formatter>();
  formatter->add_flag<SyslogPriority>('*').set_pattern(
      stderr_is_journal() ? "<%*>%v" : "%Y-%m-%dT%H:%M:%S.%e%z %^%l%$: %v");
  spdlog::set_default_logger(spdlog::stderr_color_mt("oddline"));
  spdlog::set_formatter(std::move(formatter));
}

void set_log_level(LogLevel level) {
  // The same levels in the same order, after spdlog's "trace".
  spdlog::set_level(static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(level)));
}

}  // namespace oddline
