#include "pipeline/incidents/blame.h"

#include <re2/re2.h>

#include <algorithm>

#include "pipeline/incidents/title.h"
#include "pipeline/parse/cursor.h"

namespace oddline {
namespace {

constexpr std::size_t kMostBlamed = 6;
constexpr std::size_t kMostOwners = 20'000;
constexpr int kFirstEphemeralPort = 32768;
constexpr Duration kLastWordsWithin = std::chrono::seconds(20);

// "Redis-2" and "redis.shop.svc" are both "redis".
std::string service_of(std::string_view name) {
  name = ascii::before(name, '.');
  std::string service(name.substr(0, name.find_last_not_of("0123456789-") + 1));
  std::ranges::transform(service, service.begin(), ascii::to_lower);
  return service;
}

}  // namespace

std::vector<std::string> blamed_in(std::string_view text) {
  static const RE2 address(
      R"((?:\b(\d+\.\d+\.\d+\.\d+|localhost)|(?:://|@|\b(?:to|tcp|at|from|with|host)[ =:]+['"]?)([a-zA-Z][\w.-]*)))"
      R"((?::|['"]?(?: \([^)]*\))?,? port[ =])(\d{2,5})\b)");
  static const RE2 name(
      R"(\b([a-z]\w+)://|\b(?:lookup|resolve|host(?:name)?|ENOTFOUND|(?i:connect(?:ion|ing)?) to)[ =:]+['"]?([a-zA-Z][\w.-]*\w)\b(?:[^:]|:[^/]|$))");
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
  return blamed;
}

void Directory::add_stream(const std::string& stream) {
  const std::lock_guard lock(mutex_);
  // A keyed stream is "parent/key", and a container's key is "namespace_workload_container".
  for (Cursor cursor(std::string_view(stream).substr(stream.rfind('/') + 1)); !cursor.done();
       cursor.advance(1))
    owners_.emplace(service_of(cursor.take_until_any<'_', '@'>()), stream);
}

void Directory::remove_stream(const std::string& stream) {
  const std::lock_guard lock(mutex_);
  std::erase_if(owners_, [&](const auto& owner) { return owner.second == stream; });
  last_words_.erase(stream);
}

void Directory::introduce(const std::string& stream, std::string_view line) {
  static const RE2 serves(R"((?i)listen|\bbound\b|serving|running|waiting for conn|started)");
  static const RE2 port(
      R"((?i)(?:\bport\W{1,3}(?:s\): )?|(?:\d\.\d+|localhost|\]|\*|\bon |=|[ =:]"):)(\d{2,5})\b)");
  std::string number;
  if (!RE2::PartialMatch(line, serves) || !RE2::PartialMatch(line, port, &number)) return;
  const std::lock_guard lock(mutex_);
  const auto [begin, end] = owners_.equal_range(':' + number);
  if (owners_.size() < kMostOwners &&
      std::none_of(begin, end, [&](const auto& owner) { return owner.second == stream; }))
    owners_.emplace(':' + number, stream);
}

void Directory::note_last_words(const std::string& stream, const Record& record, Time time) {
  const std::lock_guard lock(mutex_);
  LastWords& last = last_words_[stream];
  // The first line of a shutdown says why, and the rest only how.
  if (abs(time - last.time) > kLastWordsWithin) last = {stream, title_for(record), time};
}

std::string Directory::accused_by(const std::string& stream, const std::vector<std::string>& blamed) const {
  if (blamed.empty()) return "";
  const std::lock_guard lock(mutex_);
  for (const std::string& peer : blamed) {
    const std::size_t colon = std::min(peer.find(':'), peer.size());
    for (const std::string& key : {service_of(peer.substr(0, colon)), peer.substr(colon)}) {
      // What several streams answer to names none of them.
      if (!key.empty() && owners_.count(key) == 1 && owners_.find(key)->second != stream)
        return owners_.find(key)->second;
    }
  }
  return "";
}

std::optional<Directory::LastWords> Directory::last_words_near(Time time, const std::string& stream) const {
  const std::lock_guard lock(mutex_);
  std::optional<LastWords> nearest;
  for (const auto& [name, last] : last_words_) {
    if ((stream.empty() || name == stream) &&
        abs(last.time - time) < (nearest ? abs(nearest->time - time) : kLastWordsWithin))
      nearest = last;
  }
  return nearest;
}

}  // namespace oddline
