#pragma once

#include <string>
#include <string_view>

// Proxies tell in a few letters why a connection ended badly, and its status may still be 200. These put the
// letters in words, so that they are scored like any other failure.
namespace oddline {

// Envoy's "UF,URX". What a client did, such as going away, is left out.
void append_response_flags(std::string_view flags, std::string& words);

// HAProxy's "SD--" or "sC", if the server or the proxy failed. Otherwise it is empty.
std::string_view failed_termination(std::string_view state);

}  // namespace oddline
