#include "daemon/sinks/notice.h"

#include <fmt/format.h>

#include <boost/json/serialize.hpp>
#include <ranges>

#include "pipeline/incidents/incident_json.h"

namespace oddline {
namespace {

constexpr std::size_t kTermsShown = 6;
constexpr std::size_t kTermBytes = 60;
constexpr std::size_t kOtherLineBytes = 200;

std::string_view event_name(const Notice& notice) {
  if (!notice.condensed.empty()) return "digest";
  if (notice.is_resolution()) return "resolved";
  return notice.type == IncidentEvent::Type::opened ? "opened" : "updated";
}

// Replaces each C0 and C1 control character, and DEL, by what `spell` makes of its code.
template <typename Spell>
std::string replace_controls(std::string_view text, const Spell& spell) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte == 0xC2 && i + 1 < text.size() && static_cast<unsigned char>(text[i + 1]) < 0xA0) {
      out += spell(static_cast<unsigned char>(text[++i]));
    } else if (byte < 0x20 || byte == 0x7F) {
      out += spell(byte);
    } else {
      out += text[i];
    }
  }
  return out;
}

std::string one_line(std::string_view text) {
  return replace_controls(text, [](unsigned) { return ' '; });
}

}  // namespace

std::string incident_link(const std::string& external_url, const std::string& id) {
  if (external_url.empty()) return {};
  return fmt::format("{}/#/incidents{}{}", external_url, id.empty() ? "" : "/", id);
}

std::string alert_json(const Notice& notice) {
  boost::json::object alert = to_json(notice.incident);
  alert["event"] = event_name(notice);
  if (!notice.link.empty()) alert["url"] = notice.link;
  if (!notice.condensed.empty()) {
    alert["condensed"] = boost::json::array(notice.condensed.begin(), notice.condensed.end());
  }
  return replace_controls(serialize(alert), [](unsigned code) { return fmt::format("\\u{:04x}", code); });
}

std::string headline(const Notice& notice) {
  if (!notice.condensed.empty()) return "Alert storm";
  const Incident& incident = notice.incident;
  const std::string_view change = notice.is_resolution()                       ? "Resolved: "
                                  : notice.type == IncidentEvent::Type::opened ? ""
                                                                               : "Update: ";
  const std::string_view what = incident.kind == Kind::surge     ? "Surge"
                                : incident.kind == Kind::silence ? "Silence"
                                                                 : "Unusual line";
  return fmt::format("{}{} in {}", change, what, one_line(incident.stream));
}

std::string summary(const Notice& notice) {
  return fmt::format("{}: {}", headline(notice), one_line(notice.incident.lead().text));
}

std::string terms_text(const Finding& finding) {
  std::vector<std::string> terms;
  for (const TermContribution& term : finding.terms | std::views::take(kTermsShown)) {
    terms.push_back(fmt::format("{} {:+.1f}", shorten(one_line(term.term), kTermBytes), term.contribution));
  }
  return fmt::to_string(fmt::join(terms, ", "));
}

std::string brief(const Finding& finding) {
  return fmt::format("{} ({})", shorten(one_line(finding.text), kOtherLineBytes),
                     finding.terms.empty() ? one_line(finding.reason) : terms_text(finding));
}

std::string explanation(const Notice& notice) {
  const Incident& incident = notice.incident;
  const Finding& lead = incident.lead();
  std::string text = "Why: " + one_line(lead.reason);
  if (!lead.terms.empty()) {
    text += fmt::format("\nTerms: {} (score {:.1f}, threshold {:.1f})", terms_text(lead), lead.score,
                        lead.threshold);
  }
  text += fmt::format("\nSeen: {} record{} since {}", incident.count, incident.count == 1 ? "" : "s",
                      format_time(incident.opened));
  if (!lead.origin.empty()) text += "\nFrom: " + shorten(one_line(lead.origin), kOtherLineBytes);
  for (const Finding& other : incident.findings | std::views::drop(1)) {
    text += "\nAlso: " + brief(other);
  }
  return text;
}

std::string shorten(std::string_view text, std::size_t max_bytes) {
  constexpr std::string_view kEllipsis = "…";
  if (text.size() <= max_bytes) return std::string(text);
  std::size_t end = max_bytes - kEllipsis.size();
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return fmt::format("{}{}", text.substr(0, end), kEllipsis);
}

}  // namespace oddline
