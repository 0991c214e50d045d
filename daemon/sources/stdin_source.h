#pragma once

#include "daemon/sources/make_source.h"

namespace oddline {

// Reads lines from `fd`, a pipe, terminal or file, until it ends. It neither closes nor changes `fd`.
std::unique_ptr<Source> make_stdin_source(IoContext& io, int fd, Intake& intake);

}  // namespace oddline
