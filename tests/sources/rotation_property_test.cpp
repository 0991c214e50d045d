#include <rapidcheck.h>

#include <algorithm>
#include <random>

#include "tests/sources/tail_fixture.h"

namespace oddline::tail {
namespace {

// A writer, logrotate and the tailer take random turns. Commits fall between any two pushes, and a crash
// goes back to the last one.
class Story : TailRig {
 public:
  explicit Story(unsigned seed) : random_(seed) {
    folder.write("app.log", "");
    start({one_in(2) ? "app.log" : "app.log*"});
    committed_ = intake.state;
    intake.after_change = [this] {
      if (one_in(3)) committed_ = intake.state;
    };
  }

  void play() {
    for (int rotation = 0; rotation < 6; ++rotation) {
      for (int i = 0; i < 3; ++i) write_line("app.log");
      for (int n = rotation; n > 0; --n) {
        move("app.log." + std::to_string(n), "app.log." + std::to_string(n + 1));
        interfere();
      }
      one_in(2) ? rotate_by_rename() : rotate_by_copy();
      interfere();
    }
    if (!tailer) start();
    intake.set_room(INT32_MAX);
    Lines seen = news(std::chrono::minutes(1));
    std::ranges::sort(seen);
    RC_ASSERT(seen == written_);
    RC_ASSERT(intake.state.history.empty());
  }

 private:
  bool one_in(unsigned n) { return random_() % n == 0; }

  void write_line(const std::string& name) {
    written_.push_back(std::to_string(1000 + written_.size()) + std::string(one_in(4) ? 1500 : 5, 'x'));
    const std::string line = written_.back() + '\n';
    const std::size_t cut = random_() % line.size();
    folder.append(name, line.substr(0, cut));
    interfere();
    folder.append(name, line.substr(cut));
    interfere();
  }

  void rotate_by_rename() {
    move("app.log", "app.log.1");
    interfere();
    folder.append("app.log", "");
    if (one_in(2)) write_line("app.log.1");  // The writer has not yet reopened.
  }

  void rotate_by_copy() {
    const std::string content = folder.read("app.log");
    for (const std::string& part : {std::string(), content.substr(0, 20), content.substr(20)}) {
      folder.append("app.log.1", part);
      interfere();
    }
    truncate("app.log");
  }

  void interfere() {
    if (one_in(8)) {
      kill();
      intake.state = committed_;
    }
    if (one_in(4)) intake.set_room(one_in(2) ? 0 : 1000);
    if (!tailer && one_in(4)) start();
    if (tailer && one_in(2)) pass(Duration(random_() % 300));
  }

  std::mt19937 random_;
  RecordingIntake::State committed_;
  Lines written_;
};

TEST(TailProperty, EveryLineCountsOnceThroughRotationsAndCrashes) {
  EXPECT_TRUE(rc::check(
      [] { Story(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<unsigned>()))).play(); }));
}

}  // namespace
}  // namespace oddline::tail
