#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/values.h"

namespace YAML {
class Node;
}

namespace oddline {

// The message reads "FILE:LINE: sinks[0].url: what was expected".
class ConfigError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One value of a YAML document that knows where it stands. Every accessor throws ConfigError if the value
// is not of its form. Cheap to copy; it keeps the document alive.
//
//   source.allow_keys({"type", "listen", "timeout"});
//   config.listen = source.at("listen").address();
//   if (auto timeout = source.find("timeout")) config.timeout = timeout->duration();
class YamlValue {
 public:
  using Names = std::vector<std::string_view>;

  // `file` is named in errors, and relative paths start at its folder.
  static YamlValue parse(std::string yaml, const std::string& file);

  // Mappings. A value left empty is an empty mapping.
  void allow_keys(const Names& keys) const;  // Refuses any other key. Call it before find() and at().
  std::optional<YamlValue> find(std::string_view key) const;
  YamlValue at(std::string_view key) const;                        // A required key.
  std::vector<std::pair<std::string, YamlValue>> entries() const;  // For keys that the user chooses.

  // A lone value is a list of one; a value left empty is an empty list.
  std::vector<YamlValue> items() const;

  bool is_mapping() const;
  std::string text() const;  // Never empty.
  std::vector<std::string> texts() const;
  std::string path() const;  // Made absolute.
  bool flag() const;
  std::uint64_t number(std::uint64_t min, std::uint64_t max) const;
  std::uint64_t size(std::uint64_t min, std::uint64_t max) const;  // In bytes.
  Duration duration(Duration min = Duration(1), Duration max = std::chrono::days(3650)) const;
  Address address() const;         // To listen on: the host is an IP address, loopback if left out.
  Address remote_address() const;  // To connect to: the host may also be a name.
  TlsFiles tls() const;            // {certificate, key, client_ca}
  Secret secret() const;           // A text, {file: PATH} or {credential: NAME}.

  // A text for which `problem`, such as rule_problem, finds nothing wrong.
  std::string checked_text(std::string (*problem)(const std::string&)) const;

  // The position of this text among `names`, whatever its letter case.
  std::size_t one_of(const Names& names) const;
  // `names` spell the enumerators in their order.
  template <typename Enum>
  Enum choice(const Names& names) const {
    return static_cast<Enum>(one_of(names));
  }

  [[noreturn]] void fail(const std::string& message) const;

 private:
  YamlValue(const YAML::Node& node, std::string file, std::string place, int line);
  YamlValue child(const YAML::Node& node, std::string place, const YAML::Node& marked) const;
  std::string scalar(std::string_view expected) const;
  [[noreturn]] void refuse(std::string_view expected) const;

  std::shared_ptr<const YAML::Node> node_;
  std::string file_;
  std::string place_;  // "sinks[0].url"
  int line_;
};

// "did you mean "x"?" if one of `names` is close to `given`, else "expected one of x, y, z".
std::string suggest(std::string_view given, const YamlValue::Names& names);

}  // namespace oddline
