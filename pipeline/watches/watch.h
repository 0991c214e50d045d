#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "pipeline/state/codec.h"
#include "pipeline/terms/variables.h"
#include "pipeline/watches/scene.h"

namespace oddline {

// A few seconds of a stream in which it said something.
struct Step {
  static constexpr Duration kLength = std::chrono::seconds(5);

  Moment end;
  Time first_record;  // These two are by the stream's clock.
  Time last_record;
  std::uint32_t records = 0;
  Duration span{};                   // Since the end of the step before, less any time that went unobserved.
  std::span<Pattern* const> active;  // Each has its count in `this_step`.
  bool whole = false;                // All that was logged in `span` has been read, so too little is news.
};

// Looks for one sort of trouble in one stream, and raises findings in the stream's Scene. Every function is
// optional. None is called for a record that is ignored.
//
// A new kind of finding is a folder with a Watch, a line in make_watches(), and a row in incidents/kinds.h.
class Watch {
 public:
  virtual ~Watch() = default;

  // Which records observe() is for. A sample is the first few of each pattern in each step. With `ids`
  // it is for all of them, but variables of other sorts may be left out.
  enum class Reads { nothing, sample, ids };
  static constexpr std::uint32_t kSampleOfStep = 16;
  virtual Reads reads() const { return Reads::nothing; }
  // Whether a sample of this pattern will not do. It is asked only if the stream has marks.
  virtual bool wants_all_of(const Pattern&) { return false; }

  // Returns false if it has no use for the record. After a few such in a row, it is spared nearly all of that
  // pattern's, which is what keeps most records on the fast path.
  virtual bool observe(const Observation&, Pattern&, std::span<const Variable>) { return false; }

  virtual void close_step(const Step&) {}

  // The stream has said nothing since `last_record`. `ends` is true if a record is about to end that gap,
  // and `observed` is false if nobody was listening.
  struct Gap {
    Moment now;
    Time last_record;
    bool ends = false;
    bool observed = true;
  };
  virtual void pass_time(const Gap&) {}

  // Patterns have been loaded or forgotten, so pointers to them must be found again.
  virtual void find_patterns() {}

  // Adds a sentence on each thing that it watches in such a record.
  virtual void explain(const Pattern&, std::span<const Variable>,
                       std::vector<std::string>& /*sentences*/) const {}

  // Adds the finding that each number in such a record would be, if it is far from its usual range.
  virtual void find_odd_values(const Pattern&, std::span<const Variable>, std::vector<Finding>&) const {}

  // A mark or mute has ended. A watch that raises a finding only as it starts must raise what still holds.
  virtual void reconsider() {}

  // save() writes what has changed. load() is offered every stored entry of the stream, and says whether that
  // is in a table of its own. After clear(), the next save() erases all its entries.
  virtual void save(StreamWriter&) {}
  virtual bool load(Table, std::uint64_t /*id*/, std::string_view /*bytes*/) { return false; }
  virtual void clear() {}

  virtual std::size_t memory_bytes() const = 0;
  // Gives up what it can best do without, because memory is short.
  virtual void shrink() {}
};

// Every watch but that for unusual lines, which each record meets before its pattern exists. `scene` must
// outlive them.
std::vector<std::unique_ptr<Watch>> make_watches(Scene& scene);

// For a watch whose whole state is one stored entry.
template <class State, Table kTable>
class WatchWithState : public Watch {
 public:
  void save(StreamWriter& writer) override {
    if (cleared_) writer.erase(kTable, 0);
    if (std::exchange(changed_, false) && !cleared_) writer.put(kTable, 0, encode(state_));
  }
  bool load(Table table, std::uint64_t, std::string_view bytes) override {
    if (table == kTable) decode(bytes, state_);
    return table == kTable;
  }
  void clear() override { cleared_ = true; }

 protected:
  State state_;
  bool changed_ = false;

 private:
  bool cleared_ = false;
};

}  // namespace oddline
