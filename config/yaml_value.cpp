#include "config/yaml_value.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <charconv>
#include <filesystem>
#include <numeric>
#include <set>
#include <sstream>

namespace oddline {
namespace {

constexpr std::size_t kMaxQuotedBytes = 60;

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

// Escaped, so that a no-break space or a control character shows.
std::string in_quotes(std::string_view text) { return fmt::format("{:?}", text.substr(0, kMaxQuotedBytes)); }

std::string duration_text(Duration duration) {
  return duration < std::chrono::seconds(1) ? fmt::format("{} ms", duration.count())
                                            : format_duration(duration);
}

// Names what an editor does not show on a line that cannot be parsed.
std::string_view hidden_cause(const std::string& yaml, int line_index) {
  std::istringstream lines(yaml);
  std::string line;
  for (int i = 0; i <= line_index; ++i) std::getline(lines, line);
  if (line.find('\t') < line.find_first_not_of(" \t")) return "; indent with spaces, not tabs";
  if (line.find("\u00a0") != std::string::npos) return "; this line has a no-break space";
  return "";
}

bool is_ip_address(const std::string& host) {
  in6_addr bytes{};
  return inet_pton(AF_INET, host.c_str(), &bytes) == 1 || inet_pton(AF_INET6, host.c_str(), &bytes) == 1;
}

}  // namespace

std::string suggest(std::string_view given, const YamlValue::Names& names) {
  const std::string lower = boost::to_lower_copy(std::string(given.substr(0, kMaxQuotedBytes)));
  const auto distance = [&](std::string_view name) { return edit_distance(lower, name); };
  const auto nearest = std::ranges::min_element(names, {}, distance);
  if (nearest != names.end() && distance(*nearest) <= (nearest->size() > 3 ? 2 : 1)) {
    return fmt::format("did you mean \"{}\"?", *nearest);
  }
  return fmt::format("expected one of {}", fmt::join(names, ", "));
}

YamlValue::YamlValue(const YAML::Node& node, std::string file, std::string place, int line)
    : node_(std::make_shared<YAML::Node>(node)),
      file_(std::move(file)),
      place_(std::move(place)),
      line_(line) {}

YamlValue YamlValue::parse(std::string yaml, const std::string& file) {
  // YAML lets a carriage return end a line; yaml-cpp would let the first comment swallow such a file.
  if (yaml.find('\n') == std::string::npos) std::ranges::replace(yaml, '\r', '\n');
  std::vector<YAML::Node> documents;
  try {
    documents = YAML::LoadAll(yaml);
  } catch (const YAML::Exception& error) {
    throw ConfigError(fmt::format("{}:{}: not valid YAML: {}{}", file, error.mark.line + 1, error.msg,
                                  hidden_cause(yaml, error.mark.line)));
  }
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.size() > 1) {
    YamlValue(documents[1], file, "", documents[1].Mark().line + 1)
        .fail("a second YAML document starts here; expected one");
  }
  return {documents.empty() ? YAML::Node() : documents.front(), file, "", 1};
}

YamlValue YamlValue::child(const YAML::Node& node, std::string place, const YAML::Node& marked) const {
  return {node, file_, std::move(place), marked.Mark().line + 1};
}

void YamlValue::fail(const std::string& message) const {
  throw ConfigError(fmt::format("{}:{}: {}{}{}", file_, line_, place_, place_.empty() ? "" : ": ", message));
}

void YamlValue::refuse(std::string_view expected) const {
  const std::string found = node_->IsScalar()     ? in_quotes(node_->Scalar())
                            : node_->IsMap()      ? "a mapping"
                            : node_->IsSequence() ? "a list"
                                                  : "nothing";
  fail(fmt::format("expected {}, found {}", expected, found));
}

std::vector<std::pair<std::string, YamlValue>> YamlValue::entries() const {
  // A text here is not quoted back: it may be a secret in the wrong place.
  if (!node_->IsMap() && !node_->IsNull()) fail("expected a mapping of \"key: value\" pairs");
  std::vector<std::pair<std::string, YamlValue>> entries;
  std::set<std::string> seen;
  for (const auto& entry : *node_) {
    const YamlValue key = child(entry.first, place_, entry.first);
    const std::string name = key.scalar("a key");
    if (!seen.insert(name).second) key.fail(fmt::format("key {} is given twice", in_quotes(name)));
    entries.emplace_back(
        name, child(entry.second, place_.empty() ? name : fmt::format("{}.{}", place_, name), entry.first));
  }
  return entries;
}

void YamlValue::allow_keys(const Names& keys) const {
  for (auto& [name, value] : entries()) {
    if (std::ranges::find(keys, name) != keys.end()) continue;
    value.place_ = place_;
    // "{token:abc}" is one key to YAML, and what follows the colon may be a secret.
    const std::string head = name.substr(0, name.find_first_of(":="));
    if (head != name) value.fail(fmt::format("expected a colon and a space after {}", in_quotes(head)));
    value.fail(fmt::format("unknown key {}; {}", in_quotes(name), suggest(name, keys)));
  }
}

std::optional<YamlValue> YamlValue::find(std::string_view key) const {
  for (const auto& [name, value] : entries()) {
    if (name == key) return value;
  }
  return std::nullopt;
}

YamlValue YamlValue::at(std::string_view key) const {
  if (auto value = find(key)) return *value;
  fail(fmt::format("the key \"{}\" is missing", key));
}

std::vector<YamlValue> YamlValue::items() const {
  if (node_->IsNull()) return {};
  if (!node_->IsSequence()) return {*this};
  std::vector<YamlValue> items;
  for (const YAML::Node& item : *node_) {
    items.push_back(child(item, fmt::format("{}[{}]", place_, items.size()), item));
  }
  return items;
}

bool YamlValue::is_mapping() const { return node_->IsMap(); }

std::string YamlValue::scalar(std::string_view expected) const {
  if (!node_->IsScalar() || node_->Scalar().empty()) refuse(expected);
  static const RE2 any_utf8("(?s).*");
  if (!RE2::FullMatch(node_->Scalar(), any_utf8))
    fail("this text is not valid UTF-8; save the file as UTF-8");
  return node_->Scalar();
}

std::string YamlValue::text() const { return scalar("a text"); }

std::vector<std::string> YamlValue::texts() const {
  std::vector<std::string> texts;
  for (const YamlValue& item : items()) texts.push_back(item.text());
  return texts;
}

std::string YamlValue::checked_text(std::string (*problem)(const std::string&)) const {
  std::string value = text();
  if (const std::string message = problem(value); !message.empty()) fail(message);
  return value;
}

std::string YamlValue::path() const {
  const std::string value = scalar("a path");
  if (value.starts_with('~')) refuse("a path without \"~\", which only a shell expands");
  return (std::filesystem::absolute(file_).parent_path() / value).lexically_normal();
}

bool YamlValue::flag() const {
  bool value = false;
  if (!YAML::convert<bool>::decode(*node_, value)) refuse("true or false");
  return value;
}

std::uint64_t YamlValue::number(std::uint64_t min, std::uint64_t max) const {
  const std::string expected = fmt::format("a whole number from {} to {}", min, max);
  std::string digits = scalar(expected);
  std::erase(digits, '_');
  std::uint64_t value = 0;
  const char* last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, value);
  if (error != std::errc() || end != last || value < min || value > max) refuse(expected);
  return value;
}

std::uint64_t YamlValue::size(std::uint64_t min, std::uint64_t max) const {
  const std::string expected = fmt::format("a size such as 256KiB, from {} to {} bytes", min, max);
  const auto value = parse_size(scalar(expected));
  if (!value || *value < min || *value > max) refuse(expected);
  return *value;
}

Duration YamlValue::duration(Duration min, Duration max) const {
  const std::string expected = fmt::format("a duration with its unit, such as 30s or 10m, from {} to {}",
                                           duration_text(min), duration_text(max));
  const auto value = parse_duration(scalar(expected));
  if (!value || *value < min || *value > max) refuse(expected);
  return *value;
}

Address YamlValue::address() const {
  constexpr std::string_view kExpected = "a port, or an IP address and port such as 127.0.0.1:5140";
  const auto value = parse_address(scalar(kExpected));
  if (!value || !is_ip_address(value->host)) refuse(kExpected);
  return *value;
}

Address YamlValue::remote_address() const {
  constexpr std::string_view kExpected = "a host and port such as 127.0.0.1:514";
  const auto value = parse_address(scalar(kExpected));
  if (!value || value->port == 0) refuse(kExpected);
  return *value;
}

TlsFiles YamlValue::tls() const {
  allow_keys({"certificate", "key", "client_ca"});
  TlsFiles files{.certificate = at("certificate").path(), .key = at("key").path()};
  if (const auto authority = find("client_ca")) files.client_ca = authority->path();
  return files;
}

Secret YamlValue::secret() const {
  constexpr std::string_view kExpected = "a text, {file: PATH} or {credential: NAME}";
  if (!is_mapping()) return {.reference = scalar(kExpected)};
  allow_keys({"file", "credential"});
  if (entries().size() != 1) fail(fmt::format("expected exactly one of {}", kExpected));
  if (const auto file = find("file")) return {Secret::Place::file, file->path()};
  return {Secret::Place::credential, at("credential").text()};
}

std::size_t YamlValue::one_of(const Names& names) const {
  const std::string value = scalar(fmt::format("one of {}", fmt::join(names, ", ")));
  const auto found = std::ranges::find(names, boost::to_lower_copy(value));
  if (found == names.end())
    fail(fmt::format("unknown value {}; {}", in_quotes(value), suggest(value, names)));
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace oddline
