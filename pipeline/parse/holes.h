#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace oddline {

// A part of a line that could be exchanged for other text of its kind, with no effect on how the rest of the
// line is read. No kind holds a quote, a backslash or a control character.
struct Hole {
  enum class Kind : std::uint8_t {
    none,
    text,        // With spaces only if it stands between quotes.
    wording,     // Text that does not start with a digit.
    token,       // Text with no space that starts in ASCII, and so is no prose.
    identifier,  // A token with a digit, and so no word either.
    alphanumeric,
    numerals,     // Groups of digits, with as many dots between them as before.
    json_number,  // Its view is empty, and only marks where it starts.
    epoch,        // Likewise, and it is the record's time.
    time,         // Of the same length as before.
    message,      // Text between quotes that needs no cleaning.
  };

  Kind kind = Kind::none;
  std::string_view text;
};

// What the formats say about the line that they are reading, for LinePlans. A format whose every decision
// about a line is settled by the text outside these holes calls allow_plan(). Saying less is always safe.
class Holes {
 public:
  void start(bool is_wanted) {
    is_wanted_ = is_wanted;
    allows_plan_ = false;
    holes_.clear();
  }
  bool are_wanted() const { return is_wanted_; }

  void add(Hole::Kind kind, std::string_view text) {
    if (is_wanted_) holes_.push_back({kind, text});
  }
  void allow_plan() { allows_plan_ = true; }

  bool allows_plan() const { return allows_plan_; }
  std::vector<Hole>& all() { return holes_; }

 private:
  std::vector<Hole> holes_;
  bool is_wanted_ = false;
  bool allows_plan_ = false;
};

}  // namespace oddline
