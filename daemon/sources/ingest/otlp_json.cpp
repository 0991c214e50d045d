#include <algorithm>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <charconv>
#include <span>

#include "daemon/sources/ingest/otlp.h"
#include "daemon/sources/ingest/otlp_record.h"
#include "daemon/sources/ingest/refusal.h"

namespace oddline::ingest {
namespace {

namespace json = boost::json;

Refusal malformed() { return {400, "expected an ExportLogsServiceRequest in JSON"}; }

// Null if absent. In protobuf's JSON, null and absent mean the same.
const json::value& member(const json::value& object, std::string_view name) {
  static const json::value absent;
  if (!object.is_object() && !object.is_null()) throw malformed();
  const json::value* value = object.is_null() ? nullptr : object.get_object().if_contains(name);
  return value != nullptr ? *value : absent;
}

std::span<const json::value> items(const json::value& list) {
  if (list.is_null()) return {};
  if (!list.is_array()) throw malformed();
  return {list.get_array().data(), list.get_array().size()};
}

std::string_view text(const json::value& value) {
  return value.is_string() ? std::string_view(value.get_string()) : std::string_view();
}

// 64-bit integers come as numbers or as strings.
template <typename Integer>
Integer integer(const json::value& value) {
  json::error_code error;
  auto number = value.to_number<Integer>(error);
  const std::string_view digits = text(value);
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

json::object key_values(const json::value& list, int depth);

json::value any_value(const json::value& any, int depth) {
  if (depth >= kMaxOtlpDepth) return nullptr;
  for (const char* name : {"stringValue", "boolValue", "doubleValue", "bytesValue"}) {
    if (const json::value& value = member(any, name); !value.is_null())
      return json::value(value, json::storage_ptr());
  }
  if (const json::value& number = member(any, "intValue"); !number.is_null())
    return integer<std::int64_t>(number);
  if (const json::value& list = member(any, "kvlistValue"); !list.is_null()) {
    return key_values(member(list, "values"), depth + 1);
  }
  const json::value& list = member(any, "arrayValue");
  if (list.is_null()) return nullptr;
  json::array values;
  for (const json::value& item : items(member(list, "values"))) values.push_back(any_value(item, depth + 1));
  return values;
}

json::object key_values(const json::value& list, int depth) {
  json::object members;
  for (const json::value& pair : items(list))
    members[text(member(pair, "key"))] = any_value(member(pair, "value"), depth);
  return members;
}

OtlpRecord read_record(const json::value& record) {
  return {.time = integer<std::uint64_t>(member(record, "timeUnixNano")),
          .observed_time = integer<std::uint64_t>(member(record, "observedTimeUnixNano")),
          .severity_number = integer<std::int64_t>(member(record, "severityNumber")),
          .severity_text = std::string(text(member(record, "severityText"))),
          .event_name = std::string(text(member(record, "eventName"))),
          .body = any_value(member(record, "body"), 0),
          .attributes = key_values(member(record, "attributes"), 0)};
}

}  // namespace

Batch read_otlp_json(std::string_view body, std::size_t max_bytes) {
  if (body.empty()) return {};
  // Each value takes tens of bytes once parsed. Real requests spend more than this on each.
  const auto values = std::ranges::count_if(body, [](char c) { return c == ',' || c == '[' || c == '{'; });
  if (static_cast<std::size_t>(values) > max_bytes / 16) throw too_large();

  json::monotonic_resource memory;
  json::error_code error;
  const json::value request =
      json::parse(body, error, &memory, {.max_depth = 128, .allow_invalid_utf8 = true});
  if (error) throw malformed();
  // Unknown members must be ignored, but with nothing else a shipper's records would vanish behind a 200.
  const json::value& resources = member(request, "resourceLogs");
  if (request.is_object() && !request.get_object().empty() &&
      !request.get_object().contains("resourceLogs")) {
    throw Refusal(400, "expected resourceLogs; other JSON goes to /ingest");
  }

  OtlpWriter writer(max_bytes);
  for (const json::value& logs : items(resources)) {
    writer.set_resource(key_values(member(member(logs, "resource"), "attributes"), 0));
    for (const json::value& scope_logs : items(member(logs, "scopeLogs"))) {
      for (const json::value& record : items(member(scope_logs, "logRecords")))
        writer.add(read_record(record));
    }
  }
  return writer.take();
}

}  // namespace oddline::ingest
