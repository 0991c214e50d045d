#include "pipeline/incidents/blame.h"

#include <re2/re2.h>

#include <algorithm>

#include "pipeline/incidents/symptom.h"
#include "pipeline/incidents/title.h"
#include "pipeline/records/component.h"
#include "pipeline/text/cursor.h"

namespace oddline {
namespace {

constexpr std::size_t kMostBlamed = 6;
constexpr std::size_t kMostOwners = 20'000;
constexpr int kFirstEphemeralPort = 32768;
constexpr Duration kLastWordsWithin = std::chrono::seconds(20);

// "Redis-2" and "redis.shop.svc" are both "redis".
std::string key_of(std::string_view name) {
  name = ascii::before(name, '.');
  std::string service(name.substr(0, name.find_last_not_of("0123456789-") + 1));
  std::ranges::transform(service, service.begin(), ascii::to_lower);
  return service;
}

Service service_of(const std::string& stream, const std::string& component) {
  const bool adds_nothing = component.empty() || ('/' + stream).ends_with('/' + component);
  return {stream, adds_nothing ? stream : stream + '/' + component};
}

}  // namespace

std::vector<std::string> blamed_in(std::string_view text) {
  static const RE2 address(
      R"((?:\b(\d+\.\d+\.\d+\.\d+|localhost)|(?:://|@|\b(?:to|tcp|at|from|with|host)[ =:]+['"]?)([a-zA-Z][\w.-]*)))"
      R"((?::|', |['"]?(?: \([^)]*\))?,? port[ =])(\d{2,5})\b)");
  static const RE2 name(
      R"(\b([a-z]\w+)://|\b(?:lookup|resolve|host(?:name)?|ENOTFOUND|(?i:connect(?:ion|ing)?) to)[ =:]+['"]?([a-zA-Z][\w.-]*\w)\b(?:[^:]|:[^/]|$))");
  static const RE2 lost_peer(
      R"((?i)\b([a-z][\w-]*) (?:disconnected|connection|(?:is )?(?:unavailable|unreachable|down|not responding))\b)");
  static const RE2 source_file(R"(.*\.(?:py|go|js|ts|java|rb|php|rs|cc?|cpp))");
  std::vector<std::string> blamed;
  const auto add = [&](std::string one) {
    if (blamed.size() < kMostBlamed && std::ranges::count(blamed, one) == 0) blamed.push_back(std::move(one));
  };
  std::string first;
  std::string second;
  int port = 0;
  for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, address, &first, &second, &port);) {
    // A client's own end of a connection has a port from the ephemeral range.
    const bool is_own_end = port >= kFirstEphemeralPort && rest.starts_with("->");
    if (!is_own_end && !RE2::FullMatch(second, source_file)) add(first + second + ':' + std::to_string(port));
  }
  for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, name, &first, &second);) {
    if (!first.starts_with("http")) add(first + second);
  }
  for (re2::StringPiece rest(text); RE2::FindAndConsume(&rest, lost_peer, &first);) add(first);
  return blamed;
}

void Directory::claim(const std::string& key, const Service& service) {
  const auto [begin, end] = owners_.equal_range(key);
  const auto is_claimed = [&](const auto& owner) {
    return owner.second.stream == service.stream && owner.second.holds(service);
  };
  if (!key.empty() && owners_.size() < kMostOwners && std::none_of(begin, end, is_claimed))
    owners_.emplace(key, service);
}

void Directory::add(const std::string& stream, const std::string& component) {
  const std::lock_guard lock(mutex_);
  Components& known = components_[stream];
  if (known.first.empty()) known.first = component;
  known.has_more = known.has_more || (!component.empty() && component != known.first);
  // Each part of a name such as "pods/shop/web/app" stands for all that begins as it does.
  const std::string path = service_of(stream, component).name;
  for (Cursor cursor(path); !cursor.done(); cursor.advance(1)) {
    const std::string_view word = cursor.take_until_any<'/', '_', '@'>();
    claim(key_of(word), {stream, path.substr(0, path.find('/', path.size() - cursor.rest().size()))});
  }
}

void Directory::remove_stream(const std::string& stream) {
  const std::lock_guard lock(mutex_);
  std::erase_if(owners_, [&](const auto& owner) { return owner.second.stream == stream; });
  std::erase_if(last_words_, [&](const auto& last) { return last.second.service.stream == stream; });
  components_.erase(stream);
}

void Directory::introduce(const std::string& stream, const std::string& component, std::string_view line) {
  static const RE2 serves(
      R"((?i)listen|\bbound\b|serving|running|(?:waiting|ready) (?:for|to accept) conn|started)");
  static const RE2 port(
      R"((?i)(?:\bport\W{1,3}(?:s\): )?|(?:\d\.\d+|localhost|\]|\*|\bon |=|[ =:]"):)(\d{2,5})\b)");
  std::string number;
  if (!RE2::PartialMatch(line, serves) || !RE2::PartialMatch(line, port, &number)) return;
  const std::lock_guard lock(mutex_);
  claim(':' + number, service_of(stream, component));
}

void Directory::note_last_words(const std::string& stream, const Record& record, Time time) {
  const Service service = service_of(stream, component_of(record));
  const std::lock_guard lock(mutex_);
  if (last_words_.size() >= kMostOwners) last_words_.clear();
  LastWords& last = last_words_[service.name];
  // The first line of a shutdown says why, and the rest only how.
  if (abs(time - last.time) > kLastWordsWithin) last = {service, title_for(record), time};
}

Service Directory::shortened(Service service) const {
  const auto known = components_.find(service.stream);
  if (service.name.size() > service.stream.size() && (known == components_.end() || !known->second.has_more))
    service.name = service.stream;
  return service;
}

Service Directory::writer_of(const Symptom& symptom) const {
  const std::lock_guard lock(mutex_);
  return shortened(service_of(symptom.stream, symptom.component));
}

// What several services answer to names none of them.
std::optional<Service> Directory::sole_owner_of(const std::string& key) const {
  const auto [begin, end] = owners_.equal_range(key);
  const auto is_another = [&, first = begin](const auto& owner) {
    return owner.second.name != first->second.name;
  };
  if (begin == end || std::any_of(begin, end, is_another)) return std::nullopt;
  return shortened(begin->second);
}

std::optional<Service> Directory::accused_by(const Symptom& symptom) const {
  if (symptom.blamed.empty()) return std::nullopt;
  const Service accuser = writer_of(symptom);
  const std::lock_guard lock(mutex_);
  for (const std::string& peer : symptom.blamed) {
    const std::size_t colon = std::min(peer.find(':'), peer.size());
    for (const std::string& key : {key_of(peer.substr(0, colon)), peer.substr(colon)}) {
      if (auto owner = sole_owner_of(key); owner && !owner->holds(accuser)) return owner;
    }
  }
  return std::nullopt;
}

std::optional<Directory::LastWords> Directory::last_words_near(Time time,
                                                               const std::optional<Service>& within) const {
  const std::lock_guard lock(mutex_);
  std::optional<LastWords> nearest;
  for (const auto& [name, last] : last_words_) {
    if ((!within || within->holds(last.service)) &&
        abs(last.time - time) < (nearest ? abs(nearest->time - time) : kLastWordsWithin))
      nearest = {shortened(last.service), last.words, last.time};
  }
  return nearest;
}

}  // namespace oddline
