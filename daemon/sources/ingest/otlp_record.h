#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/sources/source.h"

// What the two encodings of OTLP share. Both write JSON text as they read, and build no tree.
namespace oddline::ingest {

// Values that nest deeper are left out.
inline constexpr int kMaxOtlpDepth = 16;

// A JSON value, written piece by piece. It keeps its memory from one record to the next.
class JsonText {
 public:
  static constexpr std::size_t kMaxBytes = 4 << 20;

  // One of the outermost object's members, as offsets: `"key"` lies before `colon`.
  struct Member {
    std::size_t begin = 0;
    std::size_t colon = 0;
  };

  void clear();
  // Past this, leave out further items and members. A longer string is cut.
  bool is_full() const { return text_.size() >= kMaxBytes; }

  void string(std::string_view value);
  void integer(std::int64_t value);
  void number(double value);
  void literal(std::string_view json);

  void open(char bracket);
  void key(std::string_view name);  // The member's value must follow.
  void close(char bracket);

  std::string_view text() const { return text_; }
  const std::vector<Member>& members() const { return members_; }

 private:
  void separate();

  std::string text_;
  std::vector<Member> members_;
  int depth_ = 0;
};

// Its views are of the request.
struct OtlpRecord {
  struct Scalars {
    std::uint64_t time = 0;  // Nanoseconds since the epoch; 0 if unknown.
    std::uint64_t observed_time = 0;
    std::int64_t severity_number = 0;
    std::string_view severity_text;
    std::string_view event_name;
  } scalars;
  JsonText body;        // Empty, or any value.
  JsonText attributes;  // Empty, or an object.
};

class OtlpWriter {
 public:
  OtlpWriter(std::size_t request_bytes, std::size_t max_bytes);

  // For the records that follow. Only what names the sender is kept.
  void set_resource(const JsonText& attributes);

  // Fill in the first, which comes empty, and then call the second. That throws Refusal past the limit.
  OtlpRecord& start_record();
  void add_record();

  Batch take() { return std::move(batch_); }

 private:
  void add_new_member(std::string_view key, std::string_view value);
  void add_member(std::string_view key, std::string_view value);
  void add_text(std::string_view key, std::string_view text);
  void add_members(const JsonText& object);
  std::string_view quoted_time(std::uint64_t nanoseconds);

  std::size_t max_bytes_;
  std::string start_ = "{";      // Of each message: the members that name its sender.
  std::size_t sender_keys_ = 0;  // Theirs are the first of `keys_`.
  OtlpRecord record_;
  std::vector<std::string_view> keys_;  // Of the message being written, with their quotes.
  JsonText scratch_;
  std::uint64_t formatted_second_ = UINT64_MAX;
  std::string formatted_time_;
  Batch batch_;
};

}  // namespace oddline::ingest
