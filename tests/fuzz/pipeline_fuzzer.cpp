#include <simdjson.h>

#include <cmath>
#include <cstdlib>

#include "pipeline/incidents/incident_json.h"
#include "pipeline/pipeline.h"
#include "pipeline/records/reader.h"

namespace {

using namespace oddline;

constexpr Time kNow = std::chrono::sys_days(std::chrono::year(2026) / 3 / 2);

std::vector<std::string> alerts(std::string_view bytes, std::size_t piece, bool shortcuts) {
  Pipeline pipeline("app", {.always = {"!"}, .key = StreamKey::program, .shortcuts = shortcuts});
  Reader reader({.timezone = "UTC", .max_line_bytes = 700, .shortcuts = shortcuts}, "fuzz");
  reader.feed_message("a baseline ends the learning", kNow, pipeline.input(Role::baseline));
  // Only a line that has come several times gets a plan.
  const std::string_view first_line = bytes.substr(0, bytes.find('\n'));
  for (int i = 0; i < 10; ++i) reader.feed_message(first_line, kNow, pipeline.input(Role::baseline));
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    reader.feed(bytes.substr(at, piece), kNow, pipeline.input(Role::live));
  }
  reader.finish(kNow, pipeline.input(Role::live));
  pipeline.finish();
  std::vector<std::string> found;
  for (const IncidentEvent& event : pipeline.take_events()) {
    if (!std::isfinite(event.incident.lead().score)) std::abort();
    if (!simdjson::validate_utf8(found.emplace_back(to_json(event.incident)))) std::abort();
  }
  pipeline.streams().front()->activity({});
  return found;
}

}  // namespace

// Every format's parser, the tokenizer and the model. Alerts must be valid text, and neither the shortcuts
// nor where the bytes are cut may change them.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string_view bytes(reinterpret_cast<const char*>(data) + 1, size - 1);
  // Whether a byte order mark is believed depends on the first piece, so such input is not cut.
  const bool may_be_marked = bytes.starts_with('\xFF') || bytes.starts_with('\xFE');
  if (alerts(bytes, size, true) != alerts(bytes, may_be_marked ? size : 1 + data[0], false)) std::abort();
  return 0;
}
