#pragma once

#include "pipeline/learning/data/text_file.h"
#include "pipeline/trained/word_vectors.h"
#include "pipeline/vector/analyzer.h"

namespace oddline::learning {

// Reads GloVe or word2vec text. Words are respelt by the analyzer's case and accent rules, and the first
// of each spelling is kept, up to `max_words` unless that is 0. Throws std::runtime_error, naming a bad line.
WordVectors read_word_vectors(const TextFile& file, const AnalyzerOptions& analyzer, std::size_t max_words);

}  // namespace oddline::learning
