#include "pipeline/parse/keys.h"

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstring>
#include <string>

#include "pipeline/text/cursor.h"
#include "pipeline/text/hash.h"

namespace oddline {
namespace {

using Role = Field::Role;

struct Row {
  Key key;
  std::string_view names;  // As folded() spells them.
};

// These count only as a whole key: "request.host" is not the host that wrote the record.
constexpr Row kWholeKeys[] = {
    {{Meaning::message},
     "message msg log body shortmessage event @m @mt @message textpayload renderedmessage messagetemplate"},
    {{Meaning::time},
     "time timestamp @timestamp ts t asctime @t datetime eventtime logtime timemillis timelocal timeiso8601 "
     "tdate tdatenumberlong instantepochsecond timestampseconds timeunixnano timecreated "
     "timecreatedsystemtime eventsystemtimecreatedattributessystemtime timegenerated startutc starttime "
     "recordtimetimestamp edgestarttimestamp"},
    {{Meaning::date}, "date"},
    {{Meaning::spare_time}, "created createdat startedat stagetimestamp datetimedate"},
    {{Meaning::spare_time, Role::duration}, "requesttime"},
    {{Meaning::zone}, "tz"},
    {{Meaning::nanoseconds}, "instantnanoofsecond timestampnanos"},
    {{Meaning::level},
     "level lvl severity loglevel levelname severitytext @l @level leveldisplayname errorseverity "
     "recordlevelname eventsystemlevel"},
    {{Meaning::level_letter}, "s"},
    {{Meaning::severity_number}, "severitynumber"},
    {{Meaning::host},
     "host hostname hosthostname computer machinename dvchost eventsystemcomputer winlogcomputername"},
    {{Meaning::program},
     "program logger loggername loglogger service servicename app appname syslogidentifier sourcecontext "
     "propertiessourcecontext providername winlogprovidername"},
    {{Meaning::provider}, "eventsystemproviderattributesname"},
    {{Meaning::event_id}, "eventid eventsystemeventid eventsystemeventidtext"},
    {{Meaning::keywords}, "keywords eventsystemkeywords"},
    {{Meaning::unit}, "unit"},
    {{Meaning::container}, "container containername k8scontainername kubernetescontainername"},
    {{Meaning::sender}, "stream kubernetespodname containerid"},
    {{Meaning::ignored}, "caller sourcetype file thread threadname codefile codefunc"},
};

// These also count as the last part of a nested key.
constexpr Row kLastParts[] = {
    {{Meaning::inner_message}, "message msg"},
    {{Meaning::error},
     "error errors err exception thrown reason cause excinfo @x errormessage errormsg errmsg errmessage "
     "errortype errtype exceptionmessage exceptiontype"},
    {{Meaning::detail}, "stack stacktrace"},
    {{Meaning::code}, "code errno exitcode signal"},
    {{Meaning::code, Role::status},
     "status statuscode httpstatus httpstatuscode httpcode responsecode responsestatus responsestatuscode "
     "scstatus elbstatuscode edgeresponsestatus respstatus"},
    {{Meaning::code, Role::status, TimeUnit::nanoseconds}, "downstreamstatus"},
    {{Meaning::response_flags, Role::other, TimeUnit::milliseconds}, "responseflags"},
    {{Meaning::termination_state, Role::other, TimeUnit::milliseconds}, "terminationstate"},
    {{Meaning::none, Role::method},
     "method httpmethod requestmethod reqmethod csmethod verb clientrequestmethod"},
    {{Meaning::none, Role::path},
     "path uri url route endpoint resourcepath requestpath requesturi requesturl reqpath httppath httpurl "
     "httptarget "
     "urloriginal urlfull csuristem csuri clientrequesturi clientrequestpath originalurl"},
    {{Meaning::none, Role::duration},
     "took rt urt dur reqtime requesttime responsetime timetaken upstreamresponsetime upstreamconnecttime "
     "upstreamheadertime upstreamservicetime processingtime querytime locktime executiontime ttfb"},
    {{Meaning::none, Role::size},
     "bytessent bodybytessent bytesread bytesreceived bytesin bytesout byteswritten"},
    {{Meaning::none, Role::upstream},
     "upstream upstreamaddr upstreamhost upstreamcluster backend backendname serviceaddr"},
    {{Meaning::ignored}, "ua querystring csuriquery queryparams qs args"},
};

// Keys that mean something else, or are in another unit, in another spelling.
constexpr std::pair<std::string_view, Key> kExactKeys[] = {
    {"__REALTIME_TIMESTAMP", {Meaning::time}},
    {"PRIORITY", {Meaning::level}},
    {"_HOSTNAME", {Meaning::host}},
    {"_COMM", {Meaning::program}},
    {"_SYSTEMD_UNIT", {Meaning::unit}},
    {"_PID", {Meaning::sender}},
    {"ProviderName", {Meaning::provider}},
    {"name", {Meaning::name}},
    {"stack_trace", {Meaning::error}},
    {"responseTime", {Meaning::none, Role::duration, TimeUnit::milliseconds}},
    {"Elapsed", {Meaning::none, Role::duration, TimeUnit::milliseconds}},
    {"event.duration", {Meaning::none, Role::duration, TimeUnit::nanoseconds}},
};

class Names {
 public:
  explicit Names(std::span<const Row> rows) {
    for (const Row& row : rows) {
      for (Cursor names(row.names); !names.done(); names.skip(' '))
        keys_.emplace(names.take_until(' '), row.key);
    }
  }

  const Key* find(std::string_view name) const {
    const auto found = keys_.find(name);
    return found == keys_.end() ? nullptr : &found->second;
  }

 private:
  boost::unordered_flat_map<std::string_view, Key, TextHash> keys_;
};

// In lower case and without separators: "Status_Code" gives "statuscode".
std::string folded(std::string_view key) {
  std::string name;
  for (const char c : key) {
    if (ascii::is_alnum(c) || ascii::is_beyond(c) || c == '@') name += ascii::to_lower(c);
  }
  return name;
}

bool has_any_of(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return name.find(part) != name.npos; });
}

bool ends_with_any(std::string_view name, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); });
}

TimeUnit unit_by_ending(std::string_view key, std::string_view name) {
  if (ends_with_any(key, {"_ns", "-ns", ".ns", "Ns"}) || ends_with_any(name, {"nanos", "nanoseconds"}))
    return TimeUnit::nanoseconds;
  if (ends_with_any(key, {"_us", "-us", ".us", "Us"}) || ends_with_any(name, {"micros", "microseconds"}))
    return TimeUnit::microseconds;
  if (ends_with_any(key, {"_ms", "-ms", ".ms", "Ms", "MS"}) || name == "ms" ||
      ends_with_any(name, {"millis", "milliseconds", "durationms", "latencyms", "elapsedms"}))
    return TimeUnit::milliseconds;
  return ends_with_any(key, {"_s", "_sec", "_secs"}) || name.ends_with("seconds") ? TimeUnit::seconds
                                                                                  : TimeUnit::unknown;
}

Role role_by_ending(std::string_view name, TimeUnit unit) {
  if (unit != TimeUnit::unknown || has_any_of(name, {"duration", "latency", "elapsed"}))
    return has_any_of(name, {"timestamp", "epoch", "unix"}) ? Role::other : Role::duration;
  return ends_with_any(name, {"bytes", "size", "length"}) ? Role::size : Role::other;
}

template <class Number>
std::uint64_t load(const char* bytes) {
  Number number = 0;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

// The first and last eight bytes, or all of a shorter key. With its size they tell a key of up to 16 bytes.
std::array<std::uint64_t, 2> edges_of(std::string_view key) {
  const char* const begin = key.data();
  const char* const end = begin + key.size();
  if (key.size() >= 8) return {load<std::uint64_t>(begin), load<std::uint64_t>(end - 8)};
  if (key.size() >= 4) return {load<std::uint32_t>(begin), load<std::uint32_t>(end - 4)};
  return {load<std::uint8_t>(begin) << 8U | load<std::uint8_t>(begin + key.size() / 2),
          load<std::uint8_t>(end - 1)};
}

[[gnu::noinline]] Key work_out(std::string_view key) {
  static const Names whole_keys(kWholeKeys);
  static const Names last_parts(kLastParts);
  for (const auto& [exact, meaning] : kExactKeys) {
    if (key == exact) return meaning;
  }
  if (key.size() > 1 && key[0] == '_' && !ascii::is_lower(key[1])) return {Meaning::ignored};
  const std::string name = folded(key);
  if (const Key* found = whole_keys.find(name)) return *found;
  if (const Key* found = last_parts.find(name)) return *found;
  if (has_any_of(name, {"useragent", "referer", "referrer", "headers", "cookie", "forwardedfor"}))
    return {Meaning::ignored, name.ends_with("contentlength") ? Role::size : Role::other};
  if (const std::size_t dot = key.rfind('.'); dot != std::string_view::npos) {
    const std::string part = folded(key.substr(dot + 1));
    const std::string_view outer = key.substr(0, dot);
    const Key* parent = last_parts.find(folded(outer.substr(outer.rfind('.') + 1)));
    if (parent != nullptr && parent->meaning == Meaning::error &&
        ends_with_any(part, {"message", "msg", "type", "detail", "description"}))
      return {Meaning::error};
    if (const Key* found = last_parts.find(part)) return *found;
    if (has_any_of(name, {"reqquery", "requestquery", "urlquery"})) return {Meaning::ignored};
  }
  const TimeUnit unit = unit_by_ending(key, name);
  const Role role = role_by_ending(name, unit);
  return {key.starts_with('_') ? Meaning::detail : Meaning::none, role,
          role == Role::duration ? unit : TimeUnit::unknown};
}

}  // namespace

// A log repeats a few keys without end, so each thread remembers its latest answers.
Key look_up_key(std::string_view key) {
  struct Answer {
    std::array<std::uint64_t, 2> edges;
    std::array<char, 44> middle;
    std::uint8_t size;
    Key key;
  };
  thread_local constinit std::array<Answer, 512> answers{};
  if (key.empty()) return {};
  const std::array<std::uint64_t, 2> edges = edges_of(key);
  const std::string_view middle = key.size() > 16 ? key.substr(8, key.size() - 16) : "";
  Answer& answer = answers[(edges[0] + std::rotl(edges[1], 23) + key.size()) * 0x9E3779B97F4A7C15U >> 55U];
  if (answer.size == key.size() && answer.edges[0] == edges[0] && answer.edges[1] == edges[1] &&
      (middle.empty() || middle == std::string_view(answer.middle.data(), middle.size())))
    return answer.key;
  if (middle.size() > answer.middle.size()) return work_out(key);
  answer = {.edges = edges, .size = static_cast<std::uint8_t>(key.size()), .key = work_out(key)};
  middle.copy(answer.middle.data(), middle.size());
  return answer.key;
}

Field::Role role_of(std::string_view key) { return look_up_key(key).role; }

}  // namespace oddline
