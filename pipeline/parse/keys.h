#pragma once

#include <cstdint>
#include <string_view>

#include "pipeline/record.h"

namespace oddline {

// What the parser does with a member.
enum class Meaning : std::uint8_t {
  none,  // Scored for little if it is one word, and in full if it is prose that tells of failure.
  message,
  inner_message,  // "fields.message": the message, unless there is an outer one.
  error,          // Scored like the message.
  time,
  date,        // Whole, or the first part of a time whose other parts are members too.
  spare_time,  // "created_at": the time, unless another member or an envelope gives one.
  zone,
  nanoseconds,
  level,
  level_letter,     // A level only if it is a letter such as "E".
  severity_number,  // OpenTelemetry's.
  host,
  program,
  name,  // Bunyan's logger, but elsewhere anything's name.
  unit,
  container,
  sender,  // Tells apart the writers that share a program: a process, a pod, stdout or stderr.
  code,
  response_flags,     // Envoy's.
  termination_state,  // HAProxy's.
  provider,  // The program of a Windows event, whose other members are then read as Windows means them.
  event_id,
  keywords,
  detail,   // Scored only if it is prose that tells of failure.
  ignored,  // Bookkeeping, and text that strangers choose.
};

struct Key {
  Meaning meaning = Meaning::none;
  Field::Role role = Field::Role::other;
  // Of its duration. A key that is no duration shows which program wrote the record, and so the unit of those
  // durations in it whose keys name none.
  TimeUnit unit = TimeUnit::unknown;
};

// By the usual names, in any letter case and with any separators. Thread-safe.
Key look_up_key(std::string_view key);

// What a key usually stands for, in any letter case and with any separators. Thread-safe.
Field::Role role_of(std::string_view key);

}  // namespace oddline
