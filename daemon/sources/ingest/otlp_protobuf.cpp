#include <cmath>
#include <protozero/pbf_reader.hpp>

#include "daemon/sources/ingest/otlp.h"
#include "daemon/sources/ingest/otlp_record.h"
#include "daemon/sources/ingest/refusal.h"

// The field numbers are those of opentelemetry-proto's logs.proto and common.proto.
namespace oddline::ingest {
namespace {

namespace json = boost::json;
using Message = protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

// Items of a list take two bytes on the wire and far more in memory.
constexpr std::size_t kMaxItems = 1000;

constexpr std::uint32_t sized(std::uint32_t field) {
  return protozero::tag_and_type(field, Wire::length_delimited);
}
constexpr std::uint32_t varint(std::uint32_t field) { return protozero::tag_and_type(field, Wire::varint); }
constexpr std::uint32_t fixed64(std::uint32_t field) { return protozero::tag_and_type(field, Wire::fixed64); }

template <typename Visit>
void for_each(Message message, std::uint32_t field, Visit visit) {
  while (message.next(field, Wire::length_delimited)) visit(message.get_message());
}

// Reads the values of one record or resource, up to kMaxItems of them.
class ValueReader {
 public:
  json::value any_value(Message message, int depth) {
    json::value value;
    while (depth < kMaxOtlpDepth && message.next()) {
      switch (message.tag_and_type()) {
        case sized(1):
        case sized(7):
          value = message.get_string();
          break;
        case varint(2):
          value = message.get_uint64() != 0;
          break;
        case varint(3):
          value = message.get_int64();
          break;
        case fixed64(4):
          if (const double number = message.get_double(); std::isfinite(number)) value = number;
          break;
        case sized(5):
          value = array(message.get_message(), depth + 1);
          break;
        case sized(6):
          value = object(message.get_message(), 1, depth + 1);
          break;
        default:
          message.skip();
      }
    }
    return value;
  }

  // Of the KeyValue messages in `field`.
  json::object object(Message message, std::uint32_t field, int depth) {
    json::object members;
    for_each(message, field, [&](Message pair) {
      if (++items_ > kMaxItems) return;
      std::string key;
      for (Message keys = pair; keys.next(1, Wire::length_delimited);) key = keys.get_string();
      for_each(pair, 2, [&](Message value) { members[key] = any_value(value, depth); });
    });
    return members;
  }

 private:
  json::array array(Message message, int depth) {
    json::array items;
    for_each(message, 1, [&](Message item) {
      if (++items_ <= kMaxItems) items.push_back(any_value(item, depth));
    });
    return items;
  }

  std::size_t items_ = 0;
};

OtlpRecord read_record(Message message) {
  ValueReader values;
  OtlpRecord record{.attributes = ValueReader().object(message, 6, 0)};
  while (message.next()) {
    switch (message.tag_and_type()) {
      case fixed64(1):
        record.time = message.get_fixed64();
        break;
      case fixed64(11):
        record.observed_time = message.get_fixed64();
        break;
      case varint(2):
        record.severity_number = message.get_int64();
        break;
      case sized(3):
        record.severity_text = message.get_string();
        break;
      case sized(5):
        record.body = values.any_value(message.get_message(), 0);
        break;
      case sized(12):
        record.event_name = message.get_string();
        break;
      default:
        message.skip();
    }
  }
  return record;
}

void read_resource_logs(Message logs, OtlpWriter& writer) {
  writer.set_resource({});
  for_each(logs, 1, [&](Message resource) { writer.set_resource(ValueReader().object(resource, 1, 0)); });
  for_each(logs, 2, [&](Message scope_logs) {
    for_each(scope_logs, 2, [&](Message record) { writer.add(read_record(record)); });
  });
}

}  // namespace

Batch read_otlp_protobuf(std::string_view body, std::size_t max_bytes) {
  OtlpWriter writer(max_bytes);
  try {
    for_each(Message(body.data(), body.size()), 1, [&](Message logs) { read_resource_logs(logs, writer); });
  } catch (const protozero::exception&) {
    throw Refusal(400, "expected an ExportLogsServiceRequest in protobuf");
  }
  return writer.take();
}

}  // namespace oddline::ingest
