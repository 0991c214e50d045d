#include "daemon/api/sign_in.h"

#include <gtest/gtest.h>

namespace oddline::api {
namespace {

const SignInCodes::Instant kStart;

http::Request showing(const std::string& code) { return {.headers = {{"authorization", "Bearer " + code}}}; }

TEST(SignInCodes, WorkOnce) {
  SignInCodes codes;
  const std::string code = codes.issue(kStart);
  EXPECT_FALSE(codes.redeem(showing(""), kStart));
  EXPECT_FALSE(codes.redeem(showing(code.substr(1)), kStart));
  EXPECT_TRUE(codes.redeem(showing(code), kStart));
  EXPECT_FALSE(codes.redeem(showing(code), kStart));
}

TEST(SignInCodes, RunOut) {
  SignInCodes codes;
  const auto end = kStart + SignInCodes::kLifetime;
  EXPECT_TRUE(codes.redeem(showing(codes.issue(kStart)), end - std::chrono::seconds(1)));
  EXPECT_FALSE(codes.redeem(showing(codes.issue(kStart)), end));
}

TEST(SignInCodes, OnlyTheNewestAreKept) {
  SignInCodes codes;
  const std::string oldest = codes.issue(kStart);
  const std::string second = codes.issue(kStart);
  for (std::size_t i = 1; i < SignInCodes::kMostUnused; ++i) codes.issue(kStart);
  EXPECT_FALSE(codes.redeem(showing(oldest), kStart));
  EXPECT_TRUE(codes.redeem(showing(second), kStart));
}

}  // namespace
}  // namespace oddline::api
