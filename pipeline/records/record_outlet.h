#pragma once

#include <array>
#include <span>
#include <utility>

#include "pipeline/record.h"

namespace oddline {

// The records of one call on their way to its consumer. They are on the stack, since a reader for each of
// thousands of quiet files should be small.
class Outlet {
 public:
  Outlet(RecordConsumer& consumer, std::span<Record> room) : consumer_(consumer), room_(room) {}

  // Room for the next record. It still holds an earlier one.
  Record& next() { return room_[waiting_]; }

  // Which of its places that is, and whether there are others.
  std::size_t place() const { return waiting_; }
  bool gathers() const { return room_.size() > 1; }

  // Sends next() on. It waits for others only if its views last until the end of the call.
  void send(bool lasts) {
    if (++waiting_ == room_.size() || !lasts) hand_over();
  }

  void hand_over() {
    if (waiting_ != 0) consumer_.consume_all(room_.first(std::exchange(waiting_, 0)));
  }

 private:
  RecordConsumer& consumer_;
  std::span<Record> room_;
  std::size_t waiting_ = 0;
};

template <std::size_t kRoom>
void with_outlet(RecordConsumer& consumer, auto use) {
  std::array<Record, kRoom> room;
  Outlet outlet(consumer, room);
  use(outlet);
  outlet.hand_over();
}

}  // namespace oddline
