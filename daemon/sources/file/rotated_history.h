#pragma once

#include <memory>
#include <string_view>

#include "daemon/sources/make_source.h"

namespace oddline::tail {

// Teaches a stream, at its source's first start, the rotated files and archives that the tailer does not
// read, merged by time. It stores how far it has come as a position of its own, and a restart goes on there.
class RotatedHistory {
 public:
  static constexpr std::string_view kKey = "rotated-history";

  // `wake` asks for a call of keep_learning() soon.
  RotatedHistory(SourceConfig config, SourceEnvironment environment, Intake& intake, Callback wake);

  // Returns whether more is to be learned, which must come before the files' own lines.
  bool keep_learning();

 private:
  class Lesson;

  void begin();

  SourceConfig config_;
  SourceEnvironment environment_;
  Intake& intake_;
  std::shared_ptr<Callback> wake_;  // A reply that finds it gone has outlived this object.
  bool has_begun_ = false;
  bool is_waiting_ = false;         // Meanwhile the lesson is the stream's thread's.
  std::shared_ptr<Lesson> lesson_;  // Null unless more is to be learned.
  std::unique_ptr<Channel> channel_;
};

}  // namespace oddline::tail
