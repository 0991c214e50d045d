#include "daemon/sources/ingest/otlp_record.h"

#include <array>
#include <boost/json/serialize.hpp>

#include "daemon/sources/batch.h"
#include "daemon/sources/ingest/refusal.h"
#include "pipeline/time.h"

namespace oddline::ingest {
namespace {

namespace json = boost::json;

// The number is standard, whereas the text is each library's own.
std::string_view level_of(const OtlpRecord& record) {
  constexpr std::array<std::string_view, 6> kBands{"trace", "debug", "info", "warn", "error", "fatal"};
  const std::int64_t number = record.severity_number;
  return number >= 1 && number <= 24 ? kBands[(number - 1) / 4] : record.severity_text;
}

// Members that are already there stay.
void merge(json::object& into, json::object& from) {
  for (auto& member : from) into.emplace(member.key(), std::move(member.value()));
}

}  // namespace

void OtlpWriter::set_resource(const json::object& attributes) {
  constexpr std::array<std::pair<const char*, const char*>, 4> kNames{{{"service.name", "service.name"},
                                                                       {"host.name", "host"},
                                                                       {"k8s.container.name", "container"},
                                                                       {"container.name", "container"}}};
  sender_.clear();
  for (const auto& [attribute, name] : kNames) {
    if (const json::value* value = attributes.if_contains(attribute)) sender_.emplace(name, *value);
  }
}

void OtlpWriter::add(OtlpRecord record) {
  json::object message = sender_;
  if (const std::uint64_t time = record.time != 0 ? record.time : record.observed_time; time != 0) {
    message["time"] = format_time(Time(Duration(time / 1'000'000)));
  }
  if (!level_of(record).empty()) message["level"] = level_of(record);
  if (!record.event_name.empty()) message["event"] = record.event_name;

  if (record.body.is_string()) {
    message["message"] = without_trailer(record.body.get_string());
  } else if (record.body.is_object()) {
    merge(message, record.body.get_object());
  } else if (!record.body.is_null()) {
    message["message"] = json::serialize(record.body);
  }
  merge(message, record.attributes);

  add_message(batch_, json::serialize(message));
  if (batch_.bytes.size() > max_bytes_) throw too_large();
}

}  // namespace oddline::ingest
