#include <fmt/core.h>

#include "tests/sinks/helpers.h"
#include "tests/support/programs.h"
#include "tests/support/temp_folder.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;

class RealRsyslog : public testing::TestWithParam<std::string> {
 protected:
  std::string sink() const {
    const std::string where =
        GetParam() == "unix" ? "path: " + folder / "socket" : fmt::format("address: {}", port);
    return fmt::format("{{type: syslog, facility: local3, transport: {}, {}}}", GetParam(), where);
  }

  std::string input() const {
    if (GetParam() == "unix") {
      return fmt::format(R"(module(load="imuxsock" SysSock.Use="off") input(type="imuxsock" Socket="{}"))",
                         folder / "socket");
    }
    return fmt::format(R"(module(load="im{0}") input(type="im{0}" address="127.0.0.1" port="{1}"))",
                       GetParam(), port);
  }

  BackgroundProgram start_rsyslog() const {
    const std::string config = fmt::format(R"({}
template(name="parsed" type="string" string="%syslogfacility-text%.%syslogseverity-text%|%programname%|%msg:::drop-last-lf%\n")
local3.* action(type="omfile" file="{}" template="parsed")
)",
                                           input(), folder / "out");
    return BackgroundProgram({test_tool("rsyslog/usr/sbin/rsyslogd"), "-n", "-iNONE", "-M",
                              test_tool("rsyslog/modules"), "-f", folder.write("config", config)});
  }

  TempFolder folder;
  std::uint16_t port = free_port();
};

TEST_P(RealRsyslog, GetsOneLinePerAlertOnceItIsUp) {
  SenderRig rig(sink());
  rig.queue(opened("a", "app", "two\n<0>lines"));
  rig.run();
  EXPECT_EQ(rig.queued(), 1);
  EXPECT_EQ(rig.status().delivered, 0);

  const BackgroundProgram rsyslog = start_rsyslog();
  ASSERT_TRUE(eventually([&] {
    rig.run(30s);
    return folder.read("out").ends_with('\n');
  }));
  EXPECT_THAT(folder.read("out"),
              testing::MatchesRegex(
                  R"(local3.warning\|oddline\| ?Unusual line in app: two\\n<0>lines \| incident a \| )"
                  R"(read-only \+2.3, disk \+1.8 \| https://oddline.example/#/incidents/a.)"));
}

INSTANTIATE_TEST_SUITE_P(Transports, RealRsyslog, testing::Values("unix", "udp", "tcp"));

}  // namespace
}  // namespace oddline
