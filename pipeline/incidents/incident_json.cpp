#include "pipeline/incidents/incident_json.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "pipeline/incidents/json_form.h"
#include "pipeline/text/ascii.h"
#include "pipeline/text/printable.h"

namespace oddline {
namespace {

constexpr std::size_t kMostShownFindings = 10;
constexpr std::size_t kUsualFindingBytes = 3072;

// An alert has hundreds of values and a storm has hundreds of alerts, so it is written without building a
// tree.
class TextForm {
 public:
  static constexpr bool kReads = false;

  static std::string write(auto whole, std::size_t findings) {
    TextForm form;
    form.json_.reserve(kUsualFindingBytes * findings);
    form.add(whole);
    return std::move(form.json_);
  }

  static bool has(std::string_view, bool is_set) { return is_set; }

  // No key needs escaping.
  void operator()(std::string_view key, auto& member) {
    separate();
    json_.push_back('"');
    json_.append(key).append("\":");
    add(member);
  }

 private:
  template <class T>
  void add(T& value) {
    if constexpr (std::is_enum_v<T>) {
      static const auto names = json_form::names_of(T{});
      append_json_string(json_, names.at(static_cast<std::size_t>(value)));
    } else if constexpr (json_form::List<T>) {
      json_.push_back('[');
      for (auto& element : value) {
        separate();
        add(element);
      }
      json_.push_back(']');
    } else {
      json_.push_back('{');
      json_form::describe(*this, value);
      json_.push_back('}');
    }
  }

  void add(std::string& text) { append_json_string(json_, text); }

  // Most of an alert's times are the same as the one before.
  void add(Time time) {
    if (std::exchange(last_time_, time) != time) last_time_text_ = '"' + format_time(time) + '"';
    json_.append(last_time_text_);
  }

  void add(std::uint64_t number) {
    const fmt::format_int digits(number);
    json_.append(digits.data(), digits.size());
  }

  void add(double number) {
    // JSON has no infinity.
    std::array<char, 32> room{};
    const std::string_view digits(
        room.data(), fmt::format_to(room.data(), FMT_COMPILE("{}"), std::isfinite(number) ? number : 0));
    json_ += digits;
    // A store that guesses a member's type from its first value must not take it for an integer.
    if (!ascii::has_any<'.', 'e'>(digits)) json_ += ".0";
  }

  void separate() {
    if (json_.back() != '{' && json_.back() != '[') json_.push_back(',');
  }

  std::string json_;
  std::optional<Time> last_time_;
  std::string last_time_text_;
};

}  // namespace

std::string to_json(const Incident& incident) {
  return TextForm::write(json_form::Alert{const_cast<Incident&>(incident), kMostShownFindings},
                         std::min(incident.findings.size(), kMostShownFindings));
}

std::string to_json(const Incident& incident, const Finding& finding) {
  return TextForm::write(json_form::Row{const_cast<Incident&>(incident), const_cast<Finding&>(finding)}, 1);
}

}  // namespace oddline
