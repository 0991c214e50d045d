#include <simdjson.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "daemon/http/message.h"
#include "daemon/sources/ingest/otlp.h"
#include "daemon/sources/ingest/otlp_record.h"
#include "daemon/sources/ingest/refusal.h"

// In protobuf's JSON, null and absent mean the same, members come in any order, and unknown ones are ignored.
namespace oddline::ingest {
namespace {

namespace ondemand = simdjson::ondemand;
using Type = ondemand::json_type;

static_assert(http::kSpareBodyBytes >= simdjson::SIMDJSON_PADDING);

// The opening quote is not part of a raw key. Inlined, the comparison is of a fixed size and needs no call.
[[gnu::always_inline]] inline bool is(ondemand::raw_json_string key, std::string_view name) {
  return key.raw()[name.size()] == '"' && std::memcmp(key.raw(), name.data(), name.size()) == 0;
}

void for_each_member(ondemand::value object, auto visit) {
  if (object.type() == Type::null) return;
  for (ondemand::field field : object.get_object()) visit(field.key(), field.value());
}

void for_each_item(ondemand::value list, auto visit) {
  if (list.type() == Type::null) return;
  for (const ondemand::value item : list.get_array()) visit(item);
}

// Of the list in one member of an object.
void for_each_item(ondemand::value object, std::string_view name, auto visit) {
  for_each_member(object, [&](ondemand::raw_json_string key, ondemand::value list) {
    if (is(key, name)) for_each_item(list, visit);
  });
}

std::string_view text(ondemand::value value) {
  return value.type() == Type::string ? value.get_string().value() : std::string_view();
}

// 64-bit integers come as numbers or as strings. Zero if it is neither.
template <typename Integer>
Integer integer(ondemand::value value) {
  std::string_view token = value.raw_json_token();
  if (token.starts_with('"')) token.remove_prefix(1);
  Integer number = 0;
  const char* const end = token.end();
  const char* const rest = std::from_chars(token.begin(), end, number).ptr;
  if (rest == end || (*rest != '.' && *rest != 'e' && *rest != 'E')) return number;
  double inexact = 0;
  std::from_chars(token.begin(), end, inexact);
  return inexact >= 0 && inexact < 9e18 ? static_cast<Integer>(inexact) : number;
}

// simdjson's own search in any order assumes that what it has passed is well formed, which it need not be.
bool find(ondemand::object& object, std::string_view name, ondemand::value& member) {
  simdjson::error_code error = object.find_field(name).get(member);
  if (error == simdjson::NO_SUCH_FIELD && object.reset().value()) error = object.find_field(name).get(member);
  if (error != simdjson::SUCCESS && error != simdjson::NO_SUCH_FIELD) throw simdjson::simdjson_error(error);
  return error == simdjson::SUCCESS;
}

void write_value(ondemand::value any, int depth, JsonText& out);
void write_pair(ondemand::value pair, int depth, JsonText& out);

// Returns false if the member is none of the kinds of value.
bool write_kind(ondemand::raw_json_string kind, ondemand::value value, int depth, JsonText& out) {
  const Type type = value.type();
  if (type == Type::null) return false;
  if (is(kind, "stringValue") || is(kind, "boolValue") || is(kind, "doubleValue") || is(kind, "bytesValue")) {
    if (type == Type::string) out.string(value.get_string());
    if (type == Type::boolean) out.literal(value.get_bool() ? "true" : "false");
    if (type == Type::number) out.number(value.get_double());
    return type != Type::object && type != Type::array;
  }
  if (is(kind, "intValue")) {
    out.integer(integer<std::int64_t>(value));
    return true;
  }
  const bool is_object = is(kind, "kvlistValue");
  if (!is_object && !is(kind, "arrayValue")) return false;
  out.open(is_object ? '{' : '[');
  for_each_item(value, "values", [&](ondemand::value item) {
    if (!out.is_full()) is_object ? write_pair(item, depth + 1, out) : write_value(item, depth + 1, out);
  });
  out.close(is_object ? '}' : ']');
  return true;
}

void write_value(ondemand::value any, int depth, JsonText& out) {
  bool written = false;
  if (depth < kMaxOtlpDepth) {
    for_each_member(any, [&](ondemand::raw_json_string kind, ondemand::value value) {
      written = written || write_kind(kind, value, depth, out);
    });
  }
  if (!written) out.literal("null");
}

void write_pair(ondemand::value pair, int depth, JsonText& out) {
  if (pair.type() == Type::null) return;
  ondemand::object members = pair.get_object();
  ondemand::value member;
  if (!find(members, "key", member)) return;
  out.key(text(member));
  find(members, "value", member) ? write_value(member, depth, out) : out.literal("null");
}

void write_attributes(ondemand::value list, JsonText& out) {
  out.clear();
  out.open('{');
  for_each_item(list, [&](ondemand::value pair) {
    if (!out.is_full()) write_pair(pair, 0, out);
  });
  out.close('}');
}

void read_record(ondemand::value members, OtlpWriter& writer) {
  OtlpRecord& record = writer.start_record();
  for_each_member(members, [&](ondemand::raw_json_string key, ondemand::value value) {
    if (is(key, "timeUnixNano")) record.scalars.time = integer<std::uint64_t>(value);
    if (is(key, "observedTimeUnixNano")) record.scalars.observed_time = integer<std::uint64_t>(value);
    if (is(key, "severityNumber")) record.scalars.severity_number = integer<std::int64_t>(value);
    if (is(key, "severityText")) record.scalars.severity_text = text(value);
    if (is(key, "eventName")) record.scalars.event_name = text(value);
    if (is(key, "body") && record.body.text().empty()) write_value(value, 0, record.body);
    if (is(key, "attributes")) write_attributes(value, record.attributes);
  });
  writer.add_record();
}

void read_resource_logs(ondemand::value logs, OtlpWriter& writer) {
  if (logs.type() == Type::null) return;
  ondemand::object members = logs.get_object();
  ondemand::value member;
  JsonText attributes;
  if (find(members, "resource", member)) {
    for_each_member(member, [&](ondemand::raw_json_string key, ondemand::value list) {
      if (is(key, "attributes")) write_attributes(list, attributes);
    });
  }
  writer.set_resource(attributes);
  if (!find(members, "scopeLogs", member)) return;
  for_each_item(member, [&](ondemand::value scope_logs) {
    for_each_item(scope_logs, "logRecords", [&](ondemand::value record) { read_record(record, writer); });
  });
}

// The parser would refuse a whole request for one bad byte.
void replace_bad_bytes(std::string& body) {
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(body.data());
  for (std::size_t at = 0; at < body.size();) {
    const std::size_t start = at;
    UChar32 character = 0;
    U8_NEXT(bytes, at, body.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions): ICU's macro.
    if (character < 0) std::fill_n(&body[start], at - start, '?');
  }
}

// The parser's index takes four bytes for each token. A real request has far fewer for its size.
bool has_too_many_tokens(std::string_view body, std::size_t max_bytes) {
  const auto is_punctuation = [](char c) {
    return c == ',' || c == ':' || (c | 0x20) == '{' || (c | 0x20) == '}';
  };
  return body.size() > max_bytes / 6 &&
         static_cast<std::size_t>(std::ranges::count_if(body, is_punctuation)) > max_bytes / 6;
}

}  // namespace

Batch read_otlp_json(std::string body, std::size_t max_bytes) {
  if (body.empty()) return {};
  if (has_too_many_tokens(body, max_bytes)) throw too_large();
  if (!simdjson::validate_utf8(body)) replace_bad_bytes(body);
  const std::size_t size = body.size();
  body.append(http::kSpareBodyBytes, ' ');

  OtlpWriter writer(size, max_bytes);
  bool has_logs = false;
  bool has_others = false;
  try {
    ondemand::parser parser;
    ondemand::document request = parser.iterate(body.data(), size, body.size());
    for (ondemand::field field : request.get_object()) {
      const bool is_logs = is(field.key(), "resourceLogs");
      (is_logs ? has_logs : has_others) = true;
      if (is_logs)
        for_each_item(field.value(), [&](ondemand::value logs) { read_resource_logs(logs, writer); });
    }
    // A second request after the first would vanish behind a 200.
    if (request.current_location().error() != simdjson::OUT_OF_BOUNDS)
      throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  } catch (const simdjson::simdjson_error&) {
    throw Refusal(400, "expected an ExportLogsServiceRequest in JSON");
  }
  // So would a shipper's records.
  if (has_others && !has_logs) throw Refusal(400, "expected resourceLogs; other JSON goes to /ingest");
  return writer.take();
}

}  // namespace oddline::ingest
