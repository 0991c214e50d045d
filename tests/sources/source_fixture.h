#pragma once

#include <gmock/gmock.h>

#include "config/yaml_value.h"
#include "daemon/sources/make_source.h"
#include "tests/sources/recording_intake.h"
#include "tests/support/event_loop.h"
#include "tests/support/temp_folder.h"

namespace oddline {

// Runs one source from its YAML. Relative paths in that lead into `folder`.
class SourceFixture : public testing::Test {
 protected:
  SourceConfig parse(const std::string& yaml) const {
    return read_sources(YamlValue::parse(yaml, folder / "oddline.yaml")).at(0);
  }
  void start(const std::string& yaml) {
    source = make_source(loop.io, parse(yaml), intake, {.state_dir = folder.path()});
  }
  void stop() {
    bool stopped = false;
    source->stop([&] { stopped = true; });
    EXPECT_TRUE(loop.until([&] { return stopped; }));
    source.reset();
  }

  // Why such a source cannot start.
  std::string refusal(const std::string& yaml) {
    try {
      make_source(loop.io, parse(yaml), intake, {.state_dir = folder.path()});
    } catch (const std::exception& error) {
      return error.what();
    }
    return "it started";
  }

  // The live lines, once there are that many.
  const Lines& lines(std::size_t count) {
    loop.until([&] { return intake.state.live.size() >= count; });
    return intake.state.live;
  }
  bool counted(const char* event, std::uint64_t times = 1) {
    return loop.until([&] { return intake.events[event] >= times; });
  }

  TempFolder folder;
  EventLoop loop;
  RecordingIntake intake;
  std::unique_ptr<Source> source;
};

}  // namespace oddline
