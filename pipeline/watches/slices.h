#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pipeline/series/series.h"
#include "pipeline/terms/variables.h"
#include "pipeline/watches/scene.h"

// A slice is the records that share a label: a source, a route, a peer, or a value of any other field.
namespace oddline {

// A record as the watches see it. Slices reads its parts when they are first asked for.
struct Sighting : Observation {
  Pattern& pattern;
  Series& source;
  std::optional<std::span<const Variable>> variables;
  std::optional<std::string_view> route;
  bool has_labels = false;
  bool is_measured = false;  // It is in the sample that gives its pattern's values.
};

struct Label {
  enum class Sort : std::uint8_t { source, route, peer, field };

  Sort sort = Sort::field;
  std::string_view key;
  std::string_view value;

  std::uint64_t hash() const { return hash_text(value, hash_text(key)); }
  // "GET /cart", "upstream 10.0.0.7:80", "tenant=acme". What redaction takes out of the record is left out.
  std::string name(std::string_view record) const;
  // With "in", "on" or "with" before it.
  std::string phrase(std::string_view record) const;
};

// Reads the labels of records, and knows from a sample how common each is. What it returns is valid until it
// is given another record.
class Slices {
 public:
  std::span<const Variable> variables(Sighting& seen, bool only_ids = false) {
    if (!seen.variables)
      seen.variables = reader.read(seen.record, seen.shape.shape, seen.shape.hash, only_ids);
    return *seen.variables;
  }
  // "POST /api/orders/*", or nothing for a record that is no request.
  std::string_view route(Sighting& seen);
  // The upstream, pod or host that a record is from. Its value is empty if it names none.
  Label peer(Sighting& seen);
  std::span<const Label> labels(Sighting& seen);

  // Adds the record to the sample. Returns whether it had a label.
  bool sample(Sighting& seen);
  // The label's share of such records, or zero unless its key is known to have few values.
  double share_of(const Label& label, const Pattern* among) const;
  // The record is one of the bad ones of the series. While that is on its way to an alarm, this looks for the
  // label that they share and the good ones lack.
  void blame(Series& series, Sighting& seen) {
    if ((seen.has_labels || (series.run.is_notable() && seen.pattern.handles.labels != 0)) &&
        (!series.blame || series.blame->records < tuning::kFewestSamples / 2))
      tally(series, seen);
  }

  void shrink() {
    reader.clear();
    keys_ = decltype(keys_)();
  }
  std::size_t memory_bytes() const { return reader.memory_bytes() + keys_.size() * 512; }

  VariableReader reader;

 private:
  struct Key {
    boost::unordered_flat_map<std::uint64_t, double, AlreadyHashed> values;
    double records = 0;
    Time since;
  };

  void tally(Series& series, Sighting& seen);

  std::string route_;
  std::vector<Label> labels_;
  boost::unordered_flat_map<std::uint64_t, Key, AlreadyHashed> keys_;
};

// A long route without its last segment. For a short one it is empty, which stands for all routes.
std::string_view wider_than(std::string_view route);

}  // namespace oddline
