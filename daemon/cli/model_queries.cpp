#include "daemon/cli/model_queries.h"

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>
#include <boost/json/serialize.hpp>

#include "daemon/cli/learning_commands.h"
#include "learning/evaluation/report.h"
#include "learning/model/model_file.h"

namespace oddline {
namespace {

using namespace learning;

// A leading apostrophe keeps a spreadsheet from running the text as a formula.
std::string csv_text(const std::string& text) {
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0;
  return fmt::format("\"{}{}\"", is_formula ? "'" : "", boost::replace_all_copy(text, "\"", "\"\""));
}

std::string terms_csv(const std::vector<ModelTerm>& terms) {
  std::string csv = "term,frequency,idf,label,weight\n";
  for (const ModelTerm& term : terms) {
    csv += fmt::format("{},{},{},{},{}\n", csv_text(term.term), term.frequency, term.idf,
                       csv_text(term.label), term.weight);
  }
  return csv;
}

std::string terms_json(const std::vector<ModelTerm>& terms) {
  boost::json::array list;
  for (const ModelTerm& term : terms) {
    list.push_back({{"term", term.term},
                    {"frequency", term.frequency},
                    {"idf", term.idf},
                    {"label", term.label},
                    {"weight", term.weight}});
  }
  return boost::json::serialize(boost::json::object{{"terms", std::move(list)}}) + '\n';
}

std::string terms_text(const std::vector<ModelTerm>& terms) {
  ReportTable table{"", {"frequency", "idf", "weight", "for", "term"}, {}, 0, 3};
  for (const ModelTerm& term : terms) {
    table.rows.push_back({fmt::to_string(term.frequency), fmt::format("{:.2f}", term.idf),
                          fmt::format("{:.3f}", term.weight), term.label, term.term});
  }
  return render_text(table);
}

std::string similar_json(const std::vector<SimilarPattern>& patterns) {
  boost::json::array list;
  for (const SimilarPattern& found : patterns) {
    list.push_back({{"pattern", found.pattern},
                    {"label", found.label},
                    {"count", found.count},
                    {"similarity", found.similarity}});
  }
  return boost::json::serialize(boost::json::object{{"patterns", std::move(list)}}) + '\n';
}

std::string similar_text(const std::vector<SimilarPattern>& patterns) {
  if (patterns.empty()) return "No known pattern resembles it.\n";
  ReportTable table{"", {"cosine", "rows", "label", "pattern"}, {}, 0, 2};
  for (const SimilarPattern& found : patterns) {
    table.rows.push_back(
        {fmt::format("{:.3f}", found.similarity), fmt::to_string(found.count), found.label, found.pattern});
  }
  return render_text(table);
}

}  // namespace

int print_model_terms(const std::string& model_file, std::size_t limit, bool json, bool csv) {
  const std::vector<ModelTerm> terms = strongest_terms(load_model(model_file), limit);
  write_result(json ? terms_json(terms) : csv ? terms_csv(terms) : terms_text(terms));
  return 0;
}

int print_model_similar(const std::string& model_file, const std::string& text, std::size_t limit,
                        bool json) {
  const std::vector<SimilarPattern> patterns = similar_patterns(load_model(model_file), text, limit);
  write_result(json ? similar_json(patterns) : similar_text(patterns));
  return 0;
}

}  // namespace oddline
