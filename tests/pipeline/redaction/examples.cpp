#include "tests/pipeline/redaction/examples.h"

#include <re2/re2.h>

#include <boost/algorithm/string.hpp>
#include <fstream>
#include <random>

#include "tests/paths.h"

namespace oddline {
namespace {

// The line itself is the seed, so that no edit changes another line.
std::string with_random_parts(std::string line) {
  static const RE2 blank(R"(\{([axn])(\d+)\})");
  static const std::string alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::seed_seq seed(line.begin(), line.end());
  std::mt19937 random(seed);
  boost::replace_all(line, "{uuid}", "{x8}-{x4}-4{x3}-a{x3}-{x12}");
  char kind = 0;
  for (std::size_t size = 0; RE2::PartialMatch(line, blank, &kind, &size);) {
    std::string part(size, ' ');
    for (char& c : part) c = alphabet[random() % (kind == 'n' ? 10 : kind == 'x' ? 16 : alphabet.size())];
    RE2::Replace(&line, blank, part);
  }
  return line;
}

std::vector<std::string> all_of(const RE2& marked, re2::StringPiece line) {
  std::vector<std::string> parts;
  for (std::string part; RE2::FindAndConsume(&line, marked, &part);) parts.push_back(part);
  return parts;
}

RedactionExample parse(const std::string& written) {
  static const RE2 secret("«([^»]*)»");
  static const RE2 kept("‹([^›]*)›");
  static const RE2 mark("[«»‹›]");
  const bool is_known_error = written.starts_with("! ");
  const std::string line =
      boost::replace_all_copy(with_random_parts(written.substr(is_known_error ? 2 : 0)), "⏎", "\n");
  RedactionExample example{line, all_of(secret, line), all_of(kept, line), line, is_known_error};
  RE2::GlobalReplace(&example.line, mark, "");
  RE2::GlobalReplace(&example.rest, secret, " ");
  return example;
}

}  // namespace

bool RedactionExample::leaks_into(const std::string& text) const {
  if (secrets.empty()) return false;
  const std::string shown = boost::to_lower_copy(text);
  const std::string elsewhere = boost::to_lower_copy(rest);
  for (const std::string& written : secrets) {
    const std::string secret = boost::to_lower_copy(written);
    const std::size_t telling = std::min<std::size_t>(secret.size(), 6);
    for (std::size_t at = 0; at + telling <= secret.size(); ++at) {
      const std::string piece = secret.substr(at, telling);
      if (shown.find(piece) != std::string::npos && elsewhere.find(piece) == std::string::npos) return true;
    }
  }
  return false;
}

std::vector<RedactionExample> redaction_examples(const std::string& file) {
  std::vector<RedactionExample> examples;
  std::ifstream lines(ODDLINE_SOURCE_DIR "/tests/pipeline/redaction/" + file);
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty() && !line.starts_with('#')) examples.push_back(parse(line));
  }
  return examples;
}

}  // namespace oddline
