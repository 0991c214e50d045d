#pragma once

#include <string>
#include <string_view>

#include "daemon/http/message.h"

namespace oddline::http {

// 192 random bits in hexadecimal.
std::string random_secret();

// The token in this file. If there is no file, makes a random token that only this user can read.
// Throws a message for the operator.
std::string load_or_make_token(const std::string& path);

// Whether the request shows the token, as a bearer token or as the password of basic authentication.
// The time that it takes tells nothing about the token.
bool shows_token(const Request& request, std::string_view token);

}  // namespace oddline::http
