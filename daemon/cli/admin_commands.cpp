#include <fmt/core.h>

#include <thread>

#include "daemon/cli/answer_output.h"
#include "daemon/cli/daemon_client.h"
#include "storage/backup.h"

namespace oddline {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using enum Column::Form;

constexpr auto kStartOverDeadline = 2min;

void print_section(const std::vector<Column>& columns, const boost::json::value& rows) {
  if (rows.as_array().empty()) return;
  fmt::print("\n");
  print_table(columns, rows);
}

void print_memory(const boost::json::value& memory) {
  const auto mebibytes = [](const boost::json::value& bytes) {
    return bytes.to_number<double>() / (1 << 20);
  };
  const boost::json::value& learned = memory.at("shares").at("learned");
  const std::string problem = cell(memory, "problem");
  fmt::print("Memory: {:.0f} of {:.0f} MiB; what streams have learned takes {:.0f} of {:.0f} MiB{}\n",
             mebibytes(memory.at("resident_bytes")), mebibytes(memory.at("limit_bytes")),
             mebibytes(learned.at("used_bytes")), mebibytes(learned.at("size_bytes")),
             problem.empty() ? "" : "; " + problem);
}

void print_partitions(const boost::json::value& kafka) {
  fmt::print("\nPartitions of topic {} that group {} has assigned here: {}\n", cell(kafka, "topic"),
             cell(kafka, "group"), kafka.at("partitions").as_array().size());
  print_section({{"PARTITION", "stream"},
                 {"STATE", "state"},
                 {"RESTORED", "restored", decimal},
                 {"OFFSET", "offset", count},
                 {"LAG", "lag", count},
                 {"CHECKPOINTED", "checkpointed", count},
                 {"PROBLEM", "problem"}},
                kafka.at("partitions"));
}

// Without a trailing slash, so that a suffix names a sibling.
fs::path backup_path(const Question& question) {
  return (fs::absolute(question.subject) / "").lexically_normal().parent_path();
}

void back_up_running(const DaemonClient& daemon, const StatePaths& state, const fs::path& backup) {
  try {
    daemon.call("POST", "/backup");
    write_backup({state.snapshot()}, backup);
  } catch (const std::exception&) {
    std::error_code lesser;  // The first failure is the one to report.
    fs::remove_all(state.snapshot(), lesser);
    throw;
  }
  fs::remove_all(state.snapshot());
}

void await_start_over(const DaemonClient& daemon, const StatePaths& state) {
  const auto deadline = std::chrono::steady_clock::now() + kStartOverDeadline;
  while (fs::exists(state.staged_restore()) || !daemon.is_running()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("the daemon has not come back from the restore; its log says why");
    }
    std::this_thread::sleep_for(50ms);
  }
}

void print_watches(const boost::json::array& streams) {
  boost::json::array rows;
  for (const boost::json::value& stream : streams) {
    std::string watched;
    std::string learning;
    for (const boost::json::value& watch : stream.at("watches").as_array()) {
      if (watch.at("watched") != 0)
        watched += fmt::format("{}{}: {}", watched.empty() ? "" : ", ", cell(watch, "name"),
                               cell(watch, "watched", count));
      if (const auto* seconds = watch.as_object().if_contains("ready_in_seconds"))
        learning += fmt::format("{}{}: {} (next in {})", learning.empty() ? "" : ", ", cell(watch, "name"),
                                cell(watch, "learning", count),
                                format_duration(std::chrono::seconds(seconds->to_number<std::int64_t>())));
    }
    if (watched.empty() && learning.empty()) continue;
    rows.push_back(
        boost::json::object{{"name", stream.at("name")}, {"watched", watched}, {"learning", learning}});
    if (stream.at("evicted_series") != 0) rows.back().as_object()["evicted"] = stream.at("evicted_series");
  }
  print_section({{"SERIES OF", "name"},
                 {"EVICTED", "evicted", count},
                 {"WATCHED", "watched"},
                 {"LEARNING", "learning"}},
                rows);
}

}  // namespace

void show_status(const Question& question) {
  auto status = DaemonClient(question.daemon).call("GET", "/status");
  if (print_if_json(question, status)) return;
  for (boost::json::value& stream : status.at("streams").as_array()) {
    if (stream.as_object().contains("failing_source")) stream.at("state") = "source failing";
  }
  fmt::print("oddline {} is {}; running since {}; stored incidents: {}\n", cell(status, "version"),
             status.at("ready").as_bool() ? "ready" : "not ready (" + cell(status, "not_ready") + ")",
             cell(status, "started", time), cell(status.at("storage"), "incidents", count));
  print_memory(status.at("memory"));
  if (const std::string problem = cell(status.at("storage"), "problem"); !problem.empty()) {
    fmt::print("Input is paused: {}\n", problem);
  }
  if (const std::string problem = cell(status, "reload_problem"); !problem.empty()) {
    fmt::print("The last reload was refused: {}\n", problem);
  }
  print_section({{"STREAM", "name"},
                 {"STATE", "state"},
                 {"FORMAT", "format"},
                 {"RECORDS", "records", count},
                 {"PATTERNS", "patterns", count},
                 {"OPEN", "open_incidents", count},
                 {"LAST RECORD", "last_record", time},
                 {"MUTED UNTIL", "muted_until", time},
                 {"MODEL", "model"},
                 {"PROBLEM", "problem"}},
                status.at("streams"));
  print_watches(status.at("streams").as_array());
  print_section({{"SOURCE", "name"},
                 {"STREAM", "stream"},
                 {"LINES", "lines", count},
                 {"TRUNCATED", "truncated", count},
                 {"UNDECODABLE", "undecodable", count},
                 {"PROBLEM", "problem"}},
                status.at("sources"));
  for (const boost::json::value& source : status.at("sources").as_array()) {
    if (const auto* kafka = source.as_object().if_contains("kafka")) print_partitions(*kafka);
  }
  print_section({{"SINK", "name"},
                 {"TYPE", "type"},
                 {"DELIVERED", "delivered", count},
                 {"WAITING", "backlog", count},
                 {"REJECTED", "rejected", count},
                 {"DROPPED", "dropped", count},
                 {"PROBLEM", "problem"}},
                status.at("sinks"));
}

void print_sign_in_link(const Question& question) {
  const boost::json::value link = DaemonClient(question.daemon).call("POST", "/sign-in-link");
  fmt::print(stderr, "This link signs one browser in. It works once, within {} minutes:\n",
             cell(link, "valid_minutes", Column::Form::count));
  fmt::print("{}\n", cell(link, "url"));
}

void reload(const Question& question) {
  DaemonClient(question.daemon).call("POST", "/reload");
  fmt::print("The new configuration is in force.\n");
}

void copy_state(const DaemonChoice& choice, const std::string& backup) {
  const DaemonClient daemon(choice);
  const StatePaths state{daemon.state_dir()};
  check_backup_target(state, backup);
  if (!fs::exists(state.root)) throw std::runtime_error("there is no state in " + state.root.string());
  if (const auto lock = StateLock::try_acquire(state.root)) {
    write_backup(state, backup);
  } else {
    back_up_running(daemon, state, backup);
  }
}

void back_up(const Question& question) {
  const std::string backup = backup_path(question);
  copy_state(question.daemon, backup);
  fmt::print("Backed up to {}\n", backup);
}

void restore(const Question& question) {
  const DaemonClient daemon(question.daemon);
  const StatePaths state{daemon.state_dir()};
  const auto lock = StateLock::try_acquire(state.root);
  stage_restore(backup_path(question), state);
  if (lock) {
    finish_restore(state);
  } else {
    try {
      daemon.call("POST", "/restore");
    } catch (const std::exception&) {
      fs::remove_all(state.staged_restore());  // Or the next start would restore it unasked.
      throw;
    }
    await_start_over(daemon, state);
  }
  fmt::print("Restored {}\n", state.root.string());
  if (fs::exists(state.before_restore()))
    fmt::print("The state that it replaces is kept in {}\n", state.before_restore().string());
}

}  // namespace oddline
