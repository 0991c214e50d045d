#include "daemon/cli/render.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "pipeline/incidents/began.h"
#include "pipeline/text/cleaning.h"

namespace oddline {
namespace {

constexpr std::size_t kMostLinesOfRecord = 8;
constexpr std::size_t kLongestLine = 600;
constexpr std::size_t kTermsPerFinding = 5;
constexpr std::size_t kMostExplainedTerms = 40;

constexpr std::string_view kBold = "1";
constexpr std::string_view kDim = "2";
constexpr std::string_view kHighlight = "1;31";

std::string styled(std::string_view style, const std::string& text, bool colour) {
  return colour ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : text;
}

// Which bytes belong to a term that gave a fair part of the score.
std::vector<bool> explaining_bytes(const std::string& text, const auto& terms) {
  std::vector<bool> explaining(text.size());
  for (const auto& term : terms) {
    if (term.contribution <= 0 || term.contribution < terms.front().contribution / 4) continue;
    for (std::size_t i = term.begin; i < std::min(term.end, text.size()); ++i) explaining[i] = true;
  }
  return explaining;
}

std::string highlighted(const std::string& text, const auto& terms, bool colour) {
  const std::vector<bool> explaining = explaining_bytes(text, terms);
  std::string out;
  std::size_t lines = 0;
  for (std::size_t begin = 0; begin < text.size(); ++lines) {
    const std::size_t line_end = std::min(text.find('\n', begin), text.size());
    const bool is_last = line_end == text.size();
    if (lines == kMostLinesOfRecord && !is_last) out += "    …\n";
    if (lines < kMostLinesOfRecord || is_last) {
      const std::size_t end =
          begin + cut_text(std::string_view(text).substr(begin, line_end - begin), kLongestLine).size();
      out += "    ";
      for (std::size_t from = begin, to = begin; from < end; from = to) {
        while (to < end && explaining[to] == explaining[from]) ++to;
        std::string piece = text.substr(from, to - from);
        std::replace(piece.begin(), piece.end(), '\t', ' ');
        out += styled(kHighlight, printable(piece), colour && explaining[from]);
      }
      out += end < line_end ? " …\n" : "\n";
    }
    begin = line_end + 1;
  }
  return out;
}

std::string strongest(const std::vector<TermContribution>& terms) {
  std::string text;
  for (std::size_t i = 0; i < std::min(terms.size(), kTermsPerFinding); ++i)
    text += fmt::format("{}{} {:+.1f}", i == 0 ? "" : ", ", printable(terms[i].term), terms[i].contribution);
  return text;
}

std::string render(const Finding& finding, bool colour) {
  const std::string terms = strongest(finding.terms);
  const std::string times = finding.count > 1 ? fmt::format(", {} records", finding.count) : "";
  const std::string label = finding.label.empty() ? "" : ", class " + printable(finding.label);
  const std::string place = fmt::format("  {}:{}: {}{}{}", printable(finding.origin), finding.line,
                                        printable(finding.reason), times, label);
  if (finding.kind != Kind::unusual) {
    return styled(kDim, fmt::format("  {}:{}: ", printable(finding.origin), finding.line), colour) +
           printable(finding.title) + '\n' + highlighted(finding.text, finding.terms, colour);
  }
  return styled(kDim, place, colour) + '\n' + highlighted(finding.text, finding.terms, colour) +
         styled(kDim, fmt::format("    score {:.1f} (threshold {:.1f}): ", finding.score, finding.threshold),
                colour) +
         terms + '\n';
}

std::string routine_line(const std::string& text, bool colour) {
  if (text.empty()) return "";
  return styled(kDim, "    nearest routine: " + printable(cut_text(text, kLongestLine)), colour) + '\n';
}

std::string surroundings(const Finding& finding, bool colour) {
  if (finding.before.empty() && finding.after.empty()) return "";
  const auto line = [](std::string_view margin, std::string_view text) {
    return fmt::format("  {} {}", margin, printable(cut_text(text.substr(0, text.find('\n')), kLongestLine)));
  };
  std::string out = styled(kDim, "    surrounding lines:", colour) + '\n';
  for (const std::string& text : finding.before) out += styled(kDim, line("   ", text), colour) + '\n';
  out += line("  >", finding.text) + '\n';
  for (const std::string& text : finding.after) out += styled(kDim, line("   ", text), colour) + '\n';
  return out;
}

}  // namespace

bool wants_colour() {
  const char* refusal = std::getenv("NO_COLOR");
  return isatty(STDOUT_FILENO) != 0 && (refusal == nullptr || *refusal == '\0');
}

std::string render_heading(std::string_view label, const std::string& title, bool colour) {
  constexpr std::string_view kReversed = "1;7";
  return fmt::format("{}  {}\n", styled(kReversed, std::string(label), colour),
                     styled(kBold, printable(title), colour));
}

std::string render(const Incident& incident, bool colour, Context context) {
  std::string out = styled(kBold,
                           fmt::format("{} {} in {}", name_of(incident.severity), name_of(incident.kind),
                                       printable(incident.stream)),
                           colour);
  out += fmt::format("  {}  {} record{}  {}\n", format_time(began_of(incident)), incident.count,
                     incident.count == 1 ? "" : "s", printable(incident.id));
  if (incident.episode.streams.size() > 1)
    out += fmt::format("  episode {}: {}\n", printable(incident.episode.id),
                       printable(incident.episode.headline));
  for (const Finding& finding : incident.findings) {
    out += render(finding, colour);
    if (&finding != &incident.lead()) continue;
    out += routine_line(finding.nearest_routine, colour);
    if (context == Context::shown) out += surroundings(finding, colour);
  }
  if (incident.omitted > 0)
    out += fmt::format("  and {} weaker finding{}\n", incident.omitted, incident.omitted == 1 ? "" : "s");
  return out;
}

std::string render(const Explanation& explanation, bool colour) {
  std::string out = styled(kBold, explanation.anomalous ? "anomalous" : "not anomalous", colour) + ": " +
                    printable(explanation.reason) + '\n';
  out += highlighted(explanation.text, explanation.terms, colour);
  out += styled(kDim, "    pattern: " + printable(explanation.pattern), colour) + '\n' +
         routine_line(explanation.nearest_routine, colour);
  if (!explanation.stream.empty()) out += "    stream: " + printable(explanation.stream) + '\n';
  if (!explanation.severity.empty()) out += "    severity: " + explanation.severity + '\n';
  if (!explanation.verdict.empty()) out += "    verdict: " + printable(explanation.verdict) + '\n';
  if (const MeaningEvidence& meaning = explanation.meaning; !meaning.sense.empty())
    out += fmt::format("    meaning: {} ({})\n", printable(meaning.sense), strongest(meaning.terms));
  if (!explanation.label.empty()) out += "    class: " + printable(explanation.label) + '\n';
  for (const std::string& sentence : explanation.watched) out += "    watched: " + printable(sentence) + '\n';
  out += fmt::format("\n{:>12} {:>10} {:>6} {:>6} {:>8} {:>6} {:>8}  TERM\n", "CONTRIBUTION", "FREQUENCY",
                     "IDF", "TF-IDF", "NOVELTY", "PRIOR", "LEARNED");
  double rest = 0;
  for (std::size_t i = 0; i < explanation.terms.size(); ++i) {
    const ExplainedTerm& term = explanation.terms[i];
    if (i >= kMostExplainedTerms) {
      rest += term.contribution;
      continue;
    }
    out += fmt::format("{:>+12.2f} {:>10.0f} {:>6.2f} {:>6.2f} {:>8.2f} {:>6.2f} {:>8.2f}  {}\n",
                       term.contribution, term.frequency, term.idf, term.value, term.novelty, term.prior,
                       term.learned, printable(term.term));
  }
  if (explanation.terms.size() > kMostExplainedTerms) {
    out +=
        fmt::format("{:>+12.2f}  from {} more terms\n", rest, explanation.terms.size() - kMostExplainedTerms);
  }
  return out + fmt::format("{:>+12.2f}  bias\n{:>12.2f}  score; the threshold is {:.2f}\n", explanation.bias,
                           explanation.score, explanation.threshold);
}

}  // namespace oddline
