#pragma once

#include <cstdlib>

#include "tests/support/temp_folder.h"

namespace oddline {

// Makes NAME.pem, a self-signed certificate for 127.0.0.1 that is its own authority, and NAME.key.
inline void make_certificate(const TempFolder& folder, const std::string& name) {
  const std::string base = folder / name;
  const std::string command =
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=" + name +
      " -addext subjectAltName=IP:127.0.0.1 -keyout " + base + ".key -out " + base + ".pem 2>/dev/null";
  if (std::system(command.c_str()) != 0) throw std::runtime_error("openssl could not make a certificate");
}

}  // namespace oddline
