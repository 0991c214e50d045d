#pragma once

#include <string>
#include <vector>

namespace oddline {

// A line of examples.txt, whose head explains the marks.
struct RedactionExample {
  std::string line;
  std::vector<std::string> secrets;
  std::vector<std::string> kept;
  std::string rest;  // The line without its secrets.
  bool is_known_error = false;

  // Whether the text holds six characters in a row of a secret, or all of a shorter one, in any letter case.
  bool leaks_into(const std::string& text) const;
};

std::vector<RedactionExample> redaction_examples(const std::string& file = "examples.txt");

}  // namespace oddline
