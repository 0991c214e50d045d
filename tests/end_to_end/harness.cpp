#include "tests/end_to_end/harness.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "tests/paths.h"

namespace oddline {
namespace {

namespace json = boost::json;

void await(const std::string& what, const std::function<bool()>& condition) {
  if (!eventually(condition)) throw std::runtime_error("timed out waiting for " + what);
}

// Ends with a null pointer, as exec wants it.
std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

std::vector<std::string> whole_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line) && !in.eof();) lines.push_back(line);
  return lines;
}

std::size_t append_to(char* bytes, std::size_t, std::size_t size, void* text) {
  static_cast<std::string*>(text)->append(bytes, size);
  return size;
}

}  // namespace

Process::Process(std::vector<std::string> arguments, std::string_view input,
                 const std::vector<std::string>& environment) {
  arguments.insert(arguments.begin(), ODDLINE_PROGRAM);
  std::vector<std::string> variables = environment;
  variables.push_back("HOME=" + files_.path().string());
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    if (std::string_view(*inherited).find("SAN_OPTIONS=") != std::string_view::npos)
      variables.emplace_back(*inherited);
  }
  const std::vector<char*> argv = pointers_to(arguments);
  const std::vector<char*> envp = pointers_to(variables);
  const Descriptor in(open(files_.write("in", input).c_str(), O_RDONLY | O_CLOEXEC));
  const Descriptor out(open(files_.write("out", "").c_str(), O_WRONLY | O_CLOEXEC));
  const Descriptor err(open(files_.write("err", "").c_str(), O_WRONLY | O_CLOEXEC));

  pid_ = fork();
  if (pid_ < 0) throw_errno("cannot start oddline");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(in.get(), STDIN_FILENO);
  dup2(out.get(), STDOUT_FILENO);
  dup2(err.get(), STDERR_FILENO);
  execve(argv[0], argv.data(), envp.data());
  _exit(127);
}

Process::~Process() {
  if (status_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Process::has_ended() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_.has_value();
}

Outcome Process::wait() {
  await("oddline to exit", [this] { return has_ended(); });
  return {*status_, out(), err()};
}

Outcome run_oddline(std::vector<std::string> arguments, std::string_view input) {
  return Process(std::move(arguments), input).wait();
}

TcpSender::TcpSender(std::uint16_t port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw_errno("cannot connect");
  }
  const int on = 1;  // What send() has taken must have arrived, and not wait for an acknowledgement.
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

void TcpSender::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) throw_errno("cannot send");
    bytes.remove_prefix(sent);
  }
}

http::Response fetch(std::uint16_t port, const http::Request& request) {
  CURL* curl = curl_easy_init();
  curl_slist* headers = nullptr;
  for (const auto& [name, value] : request.headers)
    headers = curl_slist_append(headers, fmt::format("{}: {}", name, value).c_str());
  http::Response response;
  curl_easy_setopt(curl, CURLOPT_URL,
                   fmt::format("http://127.0.0.1:{}{}", port, http::target_of(request)).c_str());
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, 90L);
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_to);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response.body);
  if (!request.body.empty()) curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.c_str());
  long status = 0;
  if (curl_easy_perform(curl) == CURLE_OK) curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  response.status = static_cast<int>(status);
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
    std::string name = header->name;
    std::ranges::transform(name, name.begin(), tolower);
    response.headers[name] = header->value;
  }
  curl_easy_cleanup(curl);
  curl_slist_free_all(headers);
  return response;
}

std::string routine_lines(std::size_t count) {
  constexpr std::array kForms{
      "INFO served request {} in {} ms\n", "INFO cache refreshed with {} entries in {} ms\n",
      "INFO session {} opened from 10.0.0.{}\n", "DEBUG queue depth is {} after {} jobs\n"};
  std::string lines;
  for (std::size_t i = 0; i < count; ++i)
    lines += fmt::format(fmt::runtime(kForms[i % kForms.size()]), i, i * 7 % 250);
  return lines;
}

// A sanitizer's finding shows only in the exit status.
Daemon::~Daemon() {
  if (!process_) return;
  try {
    const Outcome outcome = stop();
    EXPECT_EQ(outcome.status, 0);
    if (testing::Test::HasFailure() || std::uncaught_exceptions() != 0)
      fmt::print("The daemon's log:\n{}", outcome.err);
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
}

void Daemon::configure(std::string_view setup) const {
  std::string text = fmt::format("state_dir: state\nhttp: {{listen: '127.0.0.1:{}'}}\n{}", http_port, setup);
  if (const std::size_t at = text.find("$TCP"); at != std::string::npos)
    text.replace(at, 4, std::to_string(tcp_port));
  folder.write("oddline.yaml", text);
}

void Daemon::launch(const std::vector<std::string>& environment) {
  process_.emplace(std::vector<std::string>{"run", "--config", config_path}, "", environment);
}

void Daemon::start(const std::vector<std::string>& environment) {
  launch(environment);
  await("the daemon to be ready", [this] { return process_->has_ended() || is_ready(); });
  if (process_->has_ended()) throw std::runtime_error("the daemon did not start: " + process_->err());
}

Outcome Daemon::stop(int signal) {
  if (!process_->has_ended()) kill(process_->pid(), signal);
  Outcome outcome = process_->wait();
  process_.reset();
  return outcome;
}

Outcome Daemon::command(std::vector<std::string> arguments, std::string_view input) const {
  arguments.insert(arguments.end(), {"--config", config_path});
  return run_oddline(std::move(arguments), input);
}

json::value Daemon::ask(std::vector<std::string> arguments) const {
  arguments.emplace_back("--json");
  const Outcome outcome = command(arguments);
  if (outcome.status != 0) throw std::runtime_error(arguments.front() + " failed: " + outcome.err);
  return json::parse(outcome.out);
}

http::Response Daemon::api(const std::string& method, const std::string& target,
                           const std::string& body) const {
  const std::string token = whole_lines(folder.read("state/token")).at(0);
  http::Request request{.method = method, .headers = {{"authorization", "Bearer " + token}}, .body = body};
  http::set_target(request, "/api/v1" + target);
  return fetch(http_port, request);
}

json::value Daemon::get(const std::string& target) const {
  const http::Response response = api("GET", target);
  if (response.status != 200)
    throw std::runtime_error(fmt::format("{}: {} {}", target, response.status, response.body));
  return json::parse(response.body);
}

bool Daemon::is_ready() const { return fetch(http_port, {.path = "/readyz"}).status == 200; }

double Daemon::metric(const std::string& name) const {
  double sum = 0;
  for (const std::string& line : whole_lines(fetch(http_port, {.path = "/metrics"}).body)) {
    if (line.substr(0, line.find_first_of("{ ")) == name) sum += std::stod(line.substr(line.rfind(' ')));
  }
  return sum;
}

std::uint64_t Daemon::records() const {
  const json::value status = get("/status");
  std::uint64_t sum = 0;
  for (const json::value& stream : status.at("streams").as_array())
    sum += stream.at("records").to_number<std::uint64_t>();
  return sum;
}

std::vector<json::value> Daemon::alerts() const {
  std::vector<json::value> alerts;
  for (const std::string& line : whole_lines(folder.read("alerts.jsonl")))
    alerts.push_back(json::parse(line));
  return alerts;
}

void Daemon::feed(std::string_view lines) const {
  const std::uint64_t expected = records() + std::ranges::count(lines, '\n');
  TcpSender(tcp_port).send(lines);
  await("the lines to be taken in", [&] { return records() >= expected; });
}

void Daemon::teach() const {
  await("the stream to be watching", [this] {
    feed(routine_lines(2000));
    return get("/status").at("streams").at(0).at("state") == "watching";
  });
}

json::value Daemon::await_alert(std::string_view text) const {
  const auto holds_text = [text](const json::value& finding) {
    return std::string_view(finding.at("text").as_string()).find(text) != std::string_view::npos;
  };
  json::value found;
  await("an alert on " + std::string(text), [&] {
    for (const json::value& alert : alerts()) {
      if (!holds_text(alert) && std::ranges::none_of(alert.at("others").as_array(), holds_text)) continue;
      found = alert;
      return true;
    }
    return false;
  });
  return found;
}

}  // namespace oddline
