#pragma once

#include <array>
#include <memory>

#include "pipeline/parse/formats/formats.h"

namespace oddline {

// The shortcut for JSON, logfmt and access logs. A plan is one line with holes, and what its format made of
// it. Another line that fits is read as that was, with its own text in the holes. Plans know nothing of any
// format: they only remember what the plain path did, and are not stored.
class LinePlans {
 public:
  LinePlans();
  ~LinePlans();

  // Does all that the record's outermost format would, or nothing if no plan fits.
  formats::Read follow(Record& record, formats::Context& context) const {
    return plans_ ? follow_plan(record, context) : formats::Read::no;
  }

  // Whether the formats should tell of the holes in the next line that they read.
  bool wants_holes() const { return misses_ >= misses_to_learn_; }

  // A format has allowed a plan for the record that it has just read. `had_time` is of the record before
  // that.
  void learn(const Record& record, bool had_time, formats::Read read, formats::Context& context);

  std::size_t memory_bytes() const;

 private:
  struct Plans;

  formats::Read follow_plan(Record& record, formats::Context& context) const;

  std::unique_ptr<Plans> plans_;
  std::unique_ptr<Plans> retired_;  // Records on their way to a consumer may still have views of these.
  std::uint32_t misses_ = 0;
  std::uint32_t misses_to_learn_ = 8;  // It doubles whenever the plans outgrow their bound.
};

}  // namespace oddline
