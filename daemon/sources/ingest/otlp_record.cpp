#include "daemon/sources/ingest/otlp_record.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "daemon/sources/batch.h"
#include "daemon/sources/ingest/refusal.h"
#include "pipeline/text/printable.h"
#include "pipeline/time.h"

namespace oddline::ingest {
namespace {

// Only a key among this many is kept from being written twice. The header's come first.
constexpr std::size_t kKeysCompared = 32;

// The number is standard, whereas the text is each library's own. Empty if there is none.
std::string_view quoted_level(std::int64_t number) {
  constexpr std::array<std::string_view, 6> kBands{R"("trace")", R"("debug")", R"("info")",
                                                   R"("warn")",  R"("error")", R"("fatal")"};
  return number >= 1 && number <= 24 ? kBands[(number - 1) / 4] : "";
}

// Calls `visit` with the quoted key and the value of each member.
void for_each_member(const JsonText& object, auto visit) {
  const std::string_view text = object.text();
  const std::vector<JsonText::Member>& members = object.members();
  for (std::size_t i = 0; i < members.size(); ++i) {
    const auto [begin, colon] = members[i];
    const std::size_t end = (i + 1 < members.size() ? members[i + 1].begin : text.size()) - 1;
    visit(text.substr(begin, colon - begin), text.substr(colon + 1, end - colon - 1));
  }
}

}  // namespace

void JsonText::clear() {
  text_.clear();
  members_.clear();
  depth_ = 0;
}

void JsonText::separate() {
  if (depth_ > 0 && text_.back() != ':' && text_.back() != '{' && text_.back() != '[') text_ += ',';
}

void JsonText::string(std::string_view value) {
  separate();
  // The end of a line that a logging library passed on is no part of the message.
  if (depth_ == 0) value = without_trailer(value);
  append_json_string(text_, value.substr(0, kMaxBytes));
}

void JsonText::integer(std::int64_t value) {
  const fmt::format_int digits(value);
  literal({digits.data(), digits.size()});
}

void JsonText::number(double value) { literal(std::isfinite(value) ? fmt::to_string(value) : "null"); }

void JsonText::literal(std::string_view json) {
  separate();
  text_ += json;
}

void JsonText::open(char bracket) {
  separate();
  text_ += bracket;
  ++depth_;
}

void JsonText::key(std::string_view name) {
  const std::size_t begin = text_.size() + (text_.back() == '{' ? 0 : 1);
  string(name);
  if (depth_ == 1) members_.push_back({begin, text_.size()});
  text_ += ':';
}

void JsonText::close(char bracket) {
  text_ += bracket;
  --depth_;
}

OtlpWriter::OtlpWriter(std::size_t request_bytes, std::size_t max_bytes) : max_bytes_(max_bytes) {
  // Growing a large one would hold two copies at once, while pages that stay unused cost nothing.
  batch_.bytes.reserve(request_bytes > (2 << 20) ? max_bytes + JsonText::kMaxBytes : request_bytes * 3 / 2);
}

void OtlpWriter::set_resource(const JsonText& attributes) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kNames{
      {{R"("service.name")", R"("service.name")"},
       {R"("host.name")", R"("host")"},
       {R"("k8s.container.name")", R"("container")"},
       {R"("container.name")", R"("container")"}}};
  const std::size_t begin = batch_.bytes.size();
  keys_.clear();
  batch_.bytes += '{';
  for (const auto& names : kNames) {
    for_each_member(attributes, [&](std::string_view key, std::string_view value) {
      if (key == names.first) add_member(names.second, value);
    });
  }
  sender_keys_ = keys_.size();
  start_.assign(batch_.bytes, begin);
  batch_.bytes.resize(begin);
}

OtlpRecord& OtlpWriter::start_record() {
  record_.scalars = {};
  record_.body.clear();
  record_.attributes.clear();
  return record_;
}

void OtlpWriter::add_record() {
  const auto& [time, observed_time, severity_number, severity_text, event_name] = record_.scalars;
  keys_.resize(sender_keys_);
  batch_.bytes += start_;
  if (time != 0 || observed_time != 0)
    add_new_member(R"("time")", quoted_time(time != 0 ? time : observed_time));
  if (const std::string_view level = quoted_level(severity_number); !level.empty()) {
    add_new_member(R"("level")", level);
  } else {
    add_text(R"("level")", severity_text);
  }
  add_text(R"("event")", event_name);

  const std::string_view body = record_.body.text();
  if (body.starts_with('"')) {
    add_new_member(R"("message")", body);
  } else if (body.starts_with('{')) {
    add_members(record_.body);
  } else if (body != "null") {
    add_text(R"("message")", body);
  }
  add_members(record_.attributes);
  batch_.bytes += '}';
  end_message(batch_);
  if (batch_.bytes.size() > max_bytes_ || batch_.message_ends.size() > kMaxRecords) throw too_large();
}

// A member that is already there stays.
void OtlpWriter::add_member(std::string_view key, std::string_view value) {
  if (std::ranges::find(keys_, key) == keys_.end()) add_new_member(key, value);
}

void OtlpWriter::add_new_member(std::string_view key, std::string_view value) {
  if (!keys_.empty()) batch_.bytes += ',';
  if (keys_.size() < kKeysCompared) keys_.push_back(key);
  batch_.bytes.append(key).push_back(':');
  batch_.bytes.append(value);
}

void OtlpWriter::add_text(std::string_view key, std::string_view text) {
  if (text.empty()) return;
  scratch_.clear();
  scratch_.string(text);
  add_member(key, scratch_.text());
}

void OtlpWriter::add_members(const JsonText& object) {
  for_each_member(object, [this](std::string_view key, std::string_view value) { add_member(key, value); });
}

// Most records share their second with the one before, and then only the milliseconds are written.
std::string_view OtlpWriter::quoted_time(std::uint64_t nanoseconds) {
  const std::uint64_t second = nanoseconds / 1'000'000'000;
  if (std::exchange(formatted_second_, second) != second)
    formatted_time_ = '"' + format_time(Time(std::chrono::seconds(second))) + '"';
  std::uint64_t milliseconds = nanoseconds / 1'000'000;
  for (auto digit = formatted_time_.rbegin() + 2; *digit != '.'; ++digit, milliseconds /= 10)
    *digit = static_cast<char>('0' + milliseconds % 10);
  return formatted_time_;
}

}  // namespace oddline::ingest
