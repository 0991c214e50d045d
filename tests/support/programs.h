#pragma once

#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

// For tests that run real servers on loopback.
namespace oddline {

// Whether `condition` comes true before a deadline that is generous even on a loaded machine.
inline bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(90);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

// A loopback port for a program that cannot choose its own. It lies below the range from which the kernel
// hands out ports, and an abstract socket reserves it among the tests until this process ends.
inline std::uint16_t free_port() {
  for (std::uint16_t port = 21'000; port < 32'000; ++port) {
    sockaddr_un name{.sun_family = AF_UNIX};
    ("oddline-test-port-" + std::to_string(port)).copy(name.sun_path + 1, sizeof name.sun_path - 1);
    const int claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    const bool free = bind(claim, reinterpret_cast<const sockaddr*>(&name), sizeof name) == 0 &&
                      bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    close(probe);
    if (free) return port;
    close(claim);
  }
  throw std::runtime_error("no free port");
}

// The path of something under build-tools/.
std::string test_tool(const std::string& name);

// Runs until this object is destroyed or the thread that started it ends.
class BackgroundProgram {
 public:
  explicit BackgroundProgram(std::vector<std::string> command) {
    std::vector<char*> arguments(command.size() + 1);
    for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
    pid_ = fork();
    if (pid_ < 0) throw std::runtime_error("cannot start " + command[0]);
    if (pid_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(arguments[0], arguments.data());
    _exit(127);
  }
  BackgroundProgram(const BackgroundProgram&) = delete;
  ~BackgroundProgram() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

 private:
  pid_t pid_;
};

}  // namespace oddline
