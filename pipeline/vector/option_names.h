#pragma once

#include <map>
#include <string>

#include "pipeline/vector/analyzer.h"
#include "pipeline/vector/weighting.h"

// How the vectoriser's choices are spelt, on the command line and in model files.
namespace oddline {

template <typename Choice>
using ChoiceNames = std::map<std::string, Choice>;

inline ChoiceNames<Analyzer> analyzer_names() {
  return {{"log", Analyzer::log},
          {"meaning", Analyzer::meaning},
          {"words", Analyzer::words},
          {"sklearn", Analyzer::sklearn}};
}

inline ChoiceNames<Tf> tf_names() {
  return {{"raw", Tf::raw},
          {"binary", Tf::binary},
          {"length", Tf::by_length},
          {"largest", Tf::by_largest},
          {"log-length", Tf::log_by_length},
          {"sublinear", Tf::sublinear}};
}

inline ChoiceNames<Idf> idf_names() {
  return {{"none", Idf::none},
          {"smooth", Idf::smooth},
          {"plain", Idf::plain},
          {"plain-plus-one", Idf::plain_plus_one},
          {"df-plus-one", Idf::df_plus_one}};
}

template <typename Choice>
std::string name_in(const ChoiceNames<Choice>& names, Choice choice) {
  for (const auto& [name, named] : names) {
    if (named == choice) return name;
  }
  return {};
}

}  // namespace oddline
