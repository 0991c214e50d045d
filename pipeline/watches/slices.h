#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pipeline/model/pattern.h"
#include "pipeline/terms/variables.h"

// A slice is the records that share a route, a peer, or a value of any other field.
namespace oddline {

// "POST /api/orders/*", or nothing for a record that is no request.
void route_of(std::span<const Variable> variables, std::string& route);

struct Label {
  enum class Sort : std::uint8_t { route, peer, field };

  Sort sort = Sort::field;
  std::string_view key;
  std::string_view value;

  std::uint64_t hash() const { return hash_text(value, hash_text(key)); }
  // "GET /cart", "upstream 10.0.0.7:80", "tenant=acme". What redaction takes out of the record is left out.
  std::string name(std::string_view record) const;
};

// The upstream, pod or host that a record is from. Its value is empty if it names none.
Label peer_of(const Record& record, std::span<const Variable> variables);

// Reads a record's labels. They are valid until the next call.
class LabelReader {
 public:
  std::span<const Label> read(const Record& record, std::span<const Variable> variables);

 private:
  std::string route_;
  std::vector<Label> labels_;
};

// Finds the slice that explains an excursion: the label that its bad records share, and the good ones lack.
// It keeps a few recent records for that, and only while some series is on its way to an alarm.
class Slices {
 public:
  struct Kept {
    std::uint64_t hash = 0;
    std::uint64_t key_hash = 0;
    std::size_t begin = 0;
    std::size_t key_size = 0;
    std::size_t value_size = 0;
    Label::Sort sort{};
  };
  struct Sighting {
    Time time;
    std::uint64_t pattern = 0;  // Its key.
    std::uint16_t status = 0;
    std::uint64_t measured = 0;  // A bit_of() each series that it gave a value to,
    std::uint64_t outside = 0;   // and of those whose range that was beyond.
    std::string text;            // It and the labels are not redacted.
    std::vector<Kept> labels;
    std::string spellings;  // Their keys and values, in order.

    Label label(const Kept& kept) const {
      const std::string_view all = spellings;
      return {kept.sort, all.substr(kept.begin, kept.key_size),
              all.substr(kept.begin + kept.key_size, kept.value_size)};
    }
  };
  // True for a bad record, false for a good one, and nothing for one that has no bearing.
  using Sorter = std::function<std::optional<bool>(const Sighting&)>;

  static std::uint64_t bit_of(std::uint64_t series) { return std::uint64_t{1} << series % 64; }

  bool is_collecting() const { return is_collecting_; }
  void collect(bool wanted);
  void clear() { *this = {}; }
  void note(const Record& record, const Pattern& pattern, std::span<const Variable> variables, Time now);
  // The record last noted gave the series a value.
  void note_value(std::uint64_t series, bool is_outside);

  // "all of them with tenant=acme", or nothing.
  std::string explain(Time since, const Sorter& is_bad) const;

  std::size_t memory_bytes() const { return sightings_.size() * 1024; }

 private:
  LabelReader reader_;
  std::vector<Sighting>
      sightings_;  // A ring, whose places keep their buffers from one collection to the next.
  std::size_t noted_ = 0;
  std::uint32_t idle_steps_ = 0;
  bool is_collecting_ = false;
};

}  // namespace oddline
