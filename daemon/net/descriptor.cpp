#include "daemon/net/descriptor.h"

#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace oddline {

void raise_open_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

bool is_reserved(const Descriptor& descriptor) {
  constexpr rlim_t kReserve = 256;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  // The kernel hands out the lowest free number, so all below this one are taken.
  return static_cast<rlim_t>(descriptor.get()) >= limit.rlim_cur - std::min(kReserve, limit.rlim_cur / 4);
}

void throw_errno(const std::string& what) { throw std::system_error(errno, std::generic_category(), what); }

}  // namespace oddline
