#include "daemon/sources/bulk_read.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace oddline {
namespace {

std::string read_of(std::size_t size, char byte) {
  return read_bulk([&](std::span<char> buffer) {
    EXPECT_EQ(buffer.size(), kBulkBytes);
    std::ranges::fill(buffer.first(size), byte);
    return size;
  });
}

TEST(BulkRead, ABufferIsUsedAgainAndShowsNothingOfItsPast) {
  std::string first = read_of(kBulkBytes, 'a');
  const void* const buffer = first.data();
  recycle(std::move(first));
  const std::string second = read_of(kBulkBytes - 9, 'b');
  EXPECT_EQ(second.data(), buffer);
  EXPECT_TRUE(second == std::string(kBulkBytes - 9, 'b'));
}

TEST(BulkRead, ASmallReadHoldsNoBuffer) {
  const std::string bytes = read_of(100, 'c');
  EXPECT_EQ(bytes, std::string(100, 'c'));
  EXPECT_LT(bytes.capacity(), 1000);
}

}  // namespace
}  // namespace oddline
