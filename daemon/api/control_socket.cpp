#include "daemon/api/control_socket.h"

#include <fcntl.h>
#include <sys/un.h>

#include "storage/state_directory.h"

namespace oddline::api {

ControlSocketPath::ControlSocketPath(const std::filesystem::path& state_dir)
    : path_(StatePaths{state_dir}.control_socket()) {
  if (path_.size() < sizeof(sockaddr_un::sun_path)) return;
  directory_ = Descriptor(::open(state_dir.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  path_ = StatePaths{"/proc/self/fd/" + std::to_string(directory_.get())}.control_socket();
}

}  // namespace oddline::api
