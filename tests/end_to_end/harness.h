#pragma once

#include <sys/types.h>

#include <boost/json/value.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/http/message.h"
#include "daemon/net/descriptor.h"
#include "tests/support/programs.h"
#include "tests/support/temp_folder.h"

// Runs the real program as a user would. Whatever goes wrong on the way throws, which fails the test.
namespace oddline {

struct Outcome {
  int status = 0;  // The exit status, or 128 and the signal's number.
  std::string out;
  std::string err;
};

// A run of oddline, killed when this is destroyed. Its home directory is its own.
class Process {
 public:
  explicit Process(std::vector<std::string> arguments, std::string_view input = "",
                   const std::vector<std::string>& environment = {});
  Process(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool has_ended();
  Outcome wait();
  std::string out() const { return files_.read("out"); }
  std::string err() const { return files_.read("err"); }

 private:
  TempFolder files_;
  pid_t pid_;
  std::optional<int> status_;
};

Outcome run_oddline(std::vector<std::string> arguments, std::string_view input = "");

// A TCP connection to a loopback port.
class TcpSender {
 public:
  explicit TcpSender(std::uint16_t port);
  void send(std::string_view bytes) const;

 private:
  Descriptor socket_;
};

// One request to a loopback port. The status is 0 if there is no answer. Header names are in lower case.
http::Response fetch(std::uint16_t port, const http::Request& request);

// What a healthy web service might log: a few kinds of line, with varying numbers and no times.
std::string routine_lines(std::size_t count);

// For a daemon's environment. Its streams' time then passes only by their lines, however slow the test is.
inline const std::string kStopClock = "ODDLINE_STOP_CLOCK=1";

// A daemon in a folder of its own, which it can be started on again and again.
class Daemon {
 public:
  // TCP feeds the stream "app", and alerts go to a file.
  static constexpr std::string_view kUsualSetup =
      "sources: [{type: tcp, listen: '127.0.0.1:$TCP', stream: app}]\n"
      "sinks: [{type: file, path: alerts.jsonl}]\n";

  explicit Daemon(std::string_view setup = kUsualSetup) { configure(setup); }
  ~Daemon();

  // Writes the configuration: `setup` after a state directory and an HTTP address. $TCP becomes tcp_port.
  void configure(std::string_view setup) const;

  void launch(const std::vector<std::string>& environment = {});
  void start(const std::vector<std::string>& environment = {});  // Also waits until it is ready.
  Outcome stop(int signal = SIGTERM);
  Process& process() { return *process_; }

  // Runs a command with this daemon's --config. The second adds --json and demands success.
  Outcome command(std::vector<std::string> arguments, std::string_view input = "") const;
  boost::json::value ask(std::vector<std::string> arguments) const;
  // Over HTTP with the token. `target` follows /api/v1, and may have a query.
  http::Response api(const std::string& method, const std::string& target,
                     const std::string& body = "") const;
  boost::json::value get(const std::string& target) const;

  bool is_ready() const;
  double metric(const std::string& name) const;  // The sum of its series.
  std::uint64_t records() const;                 // Over all streams.
  std::vector<boost::json::value> alerts() const;

  // Sends whole lines over a new connection, and waits until they have been through the pipeline.
  void feed(std::string_view lines) const;
  // Feeds routine lines until the stream is watching.
  void teach() const;
  // Waits for an alert with this text in one of its lines, and returns the first.
  boost::json::value await_alert(std::string_view text) const;

  TempFolder folder;
  const std::string config_path = folder / "oddline.yaml";
  const std::uint16_t http_port = free_port();
  const std::uint16_t tcp_port = free_port();

 private:
  std::optional<Process> process_;
};

}  // namespace oddline
