#include "daemon/cli/model_queries.h"

#include <fmt/format.h>
#include <boost/json/serialize.hpp>

#include "daemon/cli/answer_output.h"
#include "daemon/cli/csv.h"
#include "daemon/cli/learning_commands.h"
#include "pipeline/learning/model_file.h"
#include "pipeline/text/printable.h"

namespace oddline {
namespace {

using namespace learning;
using enum Column::Form;

void print_terms_csv(const std::vector<ModelTerm>& terms) {
  std::string csv = "term,frequency,idf,label,weight\n";
  for (const ModelTerm& term : terms) {
    csv += fmt::format("{},{},{},{},{}\n", csv_text(term.term), term.frequency, term.idf,
                       csv_text(term.label), term.weight);
  }
  write_result(csv);
}

void print_json(std::string_view name, const boost::json::value& list) {
  write_result(printable(boost::json::serialize(boost::json::object{{name, list}})) + '\n');
}

}  // namespace

void print_model_terms(const std::string& model_file, std::size_t limit, bool json, bool csv) {
  const std::vector<ModelTerm> terms = strongest_terms(load_model(model_file), limit);
  if (csv) return print_terms_csv(terms);
  boost::json::array list;
  for (const ModelTerm& term : terms) {
    list.push_back({{"term", term.term},
                    {"frequency", term.frequency},
                    {"idf", term.idf},
                    {"label", term.label},
                    {"weight", term.weight}});
  }
  if (json) return print_json("terms", list);
  print_table({{"FREQUENCY", "frequency", count},
               {"IDF", "idf", decimal},
               {"WEIGHT", "weight", decimal},
               {"FOR", "label"},
               {"TERM", "term"}},
              list);
}

void print_model_similar(const std::string& model_file, const std::string& line, std::size_t limit,
                         bool json) {
  boost::json::array list;
  for (const SimilarPattern& found : similar_patterns(load_model(model_file), line, limit)) {
    list.push_back({{"pattern", found.pattern},
                    {"label", found.label},
                    {"count", found.count},
                    {"similarity", found.similarity}});
  }
  if (json) return print_json("patterns", list);
  if (list.empty()) return write_result("No known pattern resembles it.\n");
  print_table({{"COSINE", "similarity", decimal},
               {"COUNT", "count", count},
               {"LABEL", "label"},
               {"KNOWN PATTERN", "pattern"}},
              list);
}

}  // namespace oddline
