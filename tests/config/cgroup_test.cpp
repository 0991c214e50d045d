#include "config/cgroup.h"

#include <gtest/gtest.h>

#include "config/config.h"
#include "tests/support/temp_folder.h"

namespace oddline {
namespace {

void put(const TempFolder& root, const std::string& name, const std::string& text) {
  std::filesystem::create_directories((root.path() / name).parent_path());
  root.write(name, text);
}

TEST(Cgroup, TheLowestLimitOfItsAncestorsCounts) {
  const TempFolder root;
  EXPECT_EQ(cgroup_memory_limit(root.path()), SIZE_MAX);
  put(root, "proc/self/cgroup", "0::/pods/one/app\n");
  put(root, "sys/fs/cgroup/pods/one/app/memory.max", "max\n");
  put(root, "sys/fs/cgroup/pods/one/memory.max", "300\n");
  put(root, "sys/fs/cgroup/pods/memory.max", "900\n");
  put(root, "sys/fs/cgroup/other/memory.max", "5\n");
  EXPECT_EQ(cgroup_memory_limit(root.path()), 300);
}

TEST(Cgroup, AContainerOfVersion1SeesItsOwnGroupAtTheRoot) {
  const TempFolder root;
  put(root, "proc/self/cgroup", "5:cpu,cpuacct:/docker/ab\n4:memory:/docker/ab\n");
  put(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "700\n");
  EXPECT_EQ(cgroup_memory_limit(root.path()), 700);
}

TEST(Cgroup, ALowerLimitLowersTheMemoryBoundAndTheLargestRequest) {
  const std::string yaml = "{state_dir: state, sources: [{type: http}], limits: {max_memory: 1GiB}}";
  const Config tight = parse_config(yaml, "test.yaml", 320 << 20);
  EXPECT_EQ(tight.limits.max_memory, 256 << 20);
  EXPECT_EQ(tight.largest_request(), 16 << 20);
  EXPECT_EQ(parse_config(yaml, "test.yaml", 4ULL << 30).limits.max_memory, 1 << 30);
}

}  // namespace
}  // namespace oddline
