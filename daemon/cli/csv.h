#pragma once

#include <boost/algorithm/string/replace.hpp>
#include <string>

namespace oddline {

// A quoted CSV field. A leading apostrophe keeps a spreadsheet from running the text as a formula.
inline std::string csv_text(const std::string& text) {
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0;
  return (is_formula ? "\"'" : "\"") + boost::replace_all_copy(text, "\"", "\"\"") + '"';
}

}  // namespace oddline
