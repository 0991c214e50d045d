#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pipeline/record.h"
#include "pipeline/terms/shape.h"
#include "pipeline/text/hash.h"

namespace oddline {

// One of the parts of a record that its pattern masks, from a field or from its prose.
struct Variable {
  enum class Sort : std::uint8_t {
    other,
    number,  // It has a name or a unit, and is not called an id, a port or a time.
    id,
  };

  std::string_view name;        // Its key, an id's prefix ("blk"), or else the word before it.
  std::string_view text;        // With its unit. Empty for a JSON number.
  double number = 0;            // Set if `text` is empty.
  std::uint64_t name_hash = 0;  // It tells apart two of one name in a record.
  Field::Role role = Field::Role::other;
  TimeUnit unit = TimeUnit::unknown;  // Of a duration that is a bare number.
  Sort sort = Sort::other;
  std::int16_t remainder = 0;  // See Field.
};

// A number, in seconds or bytes if its unit, or its key's, is one of time or size.
struct Quantity {
  double value = 0;
  std::string_view unit;  // As the text has it.
  double scale = 1;       // Of that unit.
  bool is_time = false;
};
std::optional<Quantity> quantity_of(const Variable& variable);

// Reads a stream's variables. Prose is searched once for each shape, and then read by position.
class VariableReader {
 public:
  // `shape` must be that of the record's message. The result is valid until the next call.
  std::span<const Variable> read(const Record& record, const Shape& shape, std::uint64_t shape_hash,
                                 bool only_ids = false);

  // If it is not empty, the variable of this name is the only id.
  void set_id_key(const std::string& key);

  std::size_t memory_bytes() const { return plan_bytes_ + keys_.bucket_count() * 16; }
  void clear();

 private:
  struct Place {
    std::string name;
    std::string constant;             // Its text, if that holds no digit.
    std::uint32_t run = 0;            // Otherwise, which of the shape's masked runs is its first,
    std::uint32_t lead = 0;           // and how many of its bytes come before that.
    std::uint32_t further_parts = 0;  // Digits after commas, and a unit that stands apart.
    Variable variable;                // Without its views.
  };

  Variable::Sort sort_of(std::string_view key, Field::Role role) const;
  Variable::Sort known_sort_of(std::string_view key, std::uint64_t hash, Field::Role role);
  std::vector<Place> plan(const Shape& shape);
  void read_prose(const std::vector<Place>& places, const Shape& shape, bool only_ids);

  std::string id_key_;
  boost::unordered_flat_map<std::uint64_t, std::vector<Place>, AlreadyHashed> plans_;
  boost::unordered_flat_map<std::uint64_t, Variable::Sort, AlreadyHashed> keys_;
  std::size_t plan_bytes_ = 0;
  std::vector<Variable> variables_;
};

}  // namespace oddline
