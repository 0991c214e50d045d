#include <fmt/format.h>

#include <algorithm>

#include "daemon/api/answers.h"
#include "daemon/api/handlers.h"
#include "daemon/api/lookup.h"
#include "daemon/api/mark_preview.h"
#include "daemon/api/report_json.h"
#include "daemon/engine/clock.h"

namespace oddline::api {
namespace {

namespace json = boost::json;

// A mute replaces those of just the same things, so that it can shorten them. One that is over already ends
// every mute that it touches.
void end_mutes(Stream& stream, const Mark& mute, json::array& ended) {
  for (const Mark& earlier : stream.marks()) {
    const std::size_t shared = earlier.until ? overlap(stream, mute, earlier).size() : 0;
    const bool is_replaced = shared == earlier.texts.size() + earlier.subjects.size();
    if (earlier.id != mute.id && shared > 0 && (is_replaced || mute.until == mute.made) &&
        stream.remove_mark(earlier.id))
      ended.emplace_back(to_json(earlier, stream.name()));
  }
}

// Previews a mark or mute, and unless it is a dry run, makes it.
Answer carry_out(const Engine& engine, const Parameters& parameters, const Mark& blank) {
  const bool dry_run = parameters.flag("dry_run");
  std::vector<MarkRequest> requests = read_mark_request(engine, parameters, blank);
  if (!dry_run) require_writable(engine);
  Answer out = preview_of(engine, requests);
  WholeMark whole;
  json::array ended;
  for (MarkRequest& request : requests) {
    if (request.findings.empty()) continue;
    use_stream(engine, request.stream, [&](Stream& stream) {
      if (!dry_run && blank.until != blank.made) request.mark = stream.add_mark(request.mark);
      if (!dry_run && blank.until) end_mutes(stream, request.mark, ended);
    });
    whole.add(request.mark, request.stream);
  }
  if (whole.streams.empty())
    throw Error(Code::not_found, "none of those findings is in a stream that is watched here");
  if (!dry_run) make_durable(engine, {whole.streams.begin(), whole.streams.end()});
  if (!dry_run && blank.until) out["ended"] = std::move(ended);
  out["dry_run"] = dry_run;
  out["mark"] = whole.to_json();
  return out;
}

}  // namespace

Answer add_mark(const Engine& engine, const Parameters& parameters) {
  const auto verdict = parameters.choice<Verdict>("verdict", {"normal", "anomaly"});
  if (!verdict) throw Error(Code::bad_request, "verdict: expected normal or anomaly");
  return carry_out(engine, parameters, {.verdict = *verdict, .made = wall_time()});
}

Answer list_marks(const Engine& engine, const Parameters& parameters) {
  const Answers answers(engine, parameters.text("stream"));
  Answer out;
  json::array& list = out["marks"].emplace_array();
  for (const WholeMark* mark : answers.newest_first()) list.emplace_back(mark->to_json());
  return out;
}

Answer remove_mark(const Engine& engine, const Parameters& parameters) {
  require_writable(engine);
  WholeMark whole;
  use_streams(engine, "", [&](Stream& stream) {
    for (const Mark& mark : stream.marks()) {
      if (mark.id == parameters.id() && stream.remove_mark(mark.id)) whole.add(mark, stream.name());
    }
  });
  if (whole.streams.empty())
    throw Error(Code::not_found, fmt::format("there is no mark {:?}", parameters.id()));
  make_durable(engine, {whole.streams.begin(), whole.streams.end()});
  return {{"mark", whole.to_json()}};
}

Answer mute(const Engine& engine, const Parameters& parameters) {
  const Time now = wall_time();
  const Time until = now + parameters.duration("duration", std::chrono::days(365));
  if (names_something_to_mark(parameters))
    return carry_out(engine, parameters, {.made = now, .until = until});
  if (parameters.flag("dry_run"))
    throw Error(Code::bad_request, "dry_run: the mute of a whole stream has no preview");
  require_writable(engine);
  json::array streams;
  std::set<std::string> changed;
  use_streams(engine, parameters.text("stream"), [&](Stream& stream) {
    // A stream learns the time only at its next tick, and would look muted until then.
    stream.mute_until(until > now ? until : Time{});
    streams.emplace_back(stream.name());
    changed.insert(stream.name());
  });
  make_durable(engine, changed);
  return {{"streams", streams}, {"until", format_time(until)}};
}

}  // namespace oddline::api
