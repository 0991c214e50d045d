#pragma once

#include <unistd.h>

#include <filesystem>
#include <stdexcept>

namespace oddline {

// Root may read everything. While this exists, permissions apply to it too, and `folder` is open to all.
class Unprivileged {
 public:
  explicit Unprivileged(const std::filesystem::path& folder) {
    constexpr uid_t kNobody = 65534;
    std::filesystem::permissions(folder, std::filesystem::perms::all);
    if (user_ == 0 && seteuid(kNobody) != 0) throw std::runtime_error("cannot drop privileges");
  }
  Unprivileged(const Unprivileged&) = delete;
  ~Unprivileged() {
    if (seteuid(user_) != 0) std::abort();
  }

 private:
  uid_t user_ = geteuid();
};

}  // namespace oddline
