// An incident's JSON as a tree, for the API and the commands.

#include <simdjson.h>

#include <boost/json/value.hpp>
#include <cmath>
#include <stdexcept>

#include "pipeline/incidents/incident_json.h"
#include "pipeline/incidents/json_form.h"
#include "pipeline/text/cursor.h"

namespace oddline {
namespace {

namespace json = boost::json;

struct BuildingForm {
  static constexpr bool kReads = false;

  static bool has(std::string_view, bool is_set) { return is_set; }
  void operator()(std::string_view key, auto& member) { build(member, object[key]); }

  template <class T>
  static void build(T& value, json::value& out) {
    if constexpr (std::is_same_v<T, std::string> || std::is_integral_v<T>) {
      out = value;
    } else if constexpr (std::is_floating_point_v<T>) {
      out = std::isfinite(value) ? value : 0;
    } else if constexpr (std::is_same_v<T, Time>) {
      out = format_time(value);
    } else if constexpr (std::is_enum_v<T>) {
      out = json_form::names_of(value).at(static_cast<std::size_t>(value));
    } else if constexpr (json_form::List<T>) {
      json::array& list = out.emplace_array();
      for (auto& element : value) build(element, list.emplace_back(nullptr));
    } else {
      BuildingForm nested{out.emplace_object()};
      json_form::describe(nested, value);
    }
  }

  json::object& object;
};

// The inverse of format_time(). An alert holds dozens of times, and a general parser took most of reading it.
Time time_of(std::string_view text) {
  using namespace std::chrono;
  Cursor cursor(text);
  std::array<int, 7> parts{};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!cursor.number(2, 5, parts[i]) || !cursor.skip("--T::.Z"[i]))
      throw std::invalid_argument("not a time: " + std::string(text));
  }
  return sys_days(year(parts[0]) / parts[1] / parts[2]) + hours(parts[3]) + minutes(parts[4]) +
         seconds(parts[5]) + Duration(parts[6]);
}

struct ReadingForm {
  static constexpr bool kReads = true;

  bool has(std::string_view key, bool) const { return object.contains(key); }
  void operator()(std::string_view key, auto& member) {
    if (const json::value* in = object.if_contains(key)) read(*in, member);
  }

  template <class T>
  static void read(const json::value& in, T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      value = std::string_view(in.as_string());
    } else if constexpr (std::is_arithmetic_v<T>) {
      value = in.to_number<T>();
    } else if constexpr (std::is_same_v<T, Time>) {
      value = time_of(in.as_string());
    } else if constexpr (std::is_enum_v<T>) {
      const auto names = json_form::names_of(value);
      const auto found = std::ranges::find(names, std::string_view(in.as_string()));
      if (found == names.end())
        throw std::invalid_argument("not a known name: " + std::string(in.as_string()));
      value = static_cast<T>(found - names.begin());
    } else if constexpr (requires { value.emplace_back(); }) {
      for (const json::value& element : in.as_array()) read(element, value.emplace_back());
    } else if constexpr (json_form::List<T>) {
      for (std::size_t i = 0; i < value.size(); ++i) read(in.at(i), value[i]);
    } else {
      ReadingForm nested{in.as_object()};
      json_form::describe(nested, value);
    }
  }

  const json::object& object;
};

// Boost's own parser may get a number's last digit wrong.
json::value tree_of(simdjson::dom::element in) {
  json::value out;
  if (in.is_object()) {
    out.emplace_object();
    for (const auto [key, value] : simdjson::dom::object(in)) out.as_object()[key] = tree_of(value);
  } else if (in.is_array()) {
    out.emplace_array();
    for (const simdjson::dom::element element : simdjson::dom::array(in))
      out.as_array().push_back(tree_of(element));
  } else if (in.is_string()) {
    out = std::string_view(in);
  } else if (in.is_uint64()) {
    out = std::uint64_t(in);
  } else if (in.is_number()) {
    out = double(in);
  }
  return out;
}

}  // namespace

json::object to_json_tree(const Incident& incident) {
  json::object tree;
  BuildingForm form{tree};
  json_form::Alert alert{const_cast<Incident&>(incident)};
  json_form::describe(form, alert);
  return tree;
}

Incident incident_from_tree(const json::value& alert) {
  const json::object& members = alert.as_object();
  if (!members.contains("id") || !members.contains("pattern")) throw std::invalid_argument("not an alert");
  Incident incident{.findings = {{}}};
  json_form::Alert whole{incident};
  ReadingForm::read(alert, whole);
  return incident;
}

Incident incident_from_json(std::string_view alert) {
  simdjson::dom::parser parser;
  return incident_from_tree(tree_of(parser.parse(alert.data(), alert.size())));
}

}  // namespace oddline
