#pragma once

#include <cmath>
#include <span>

// The TF-IDF formulas, for live streams and trained models alike.
namespace oddline {

enum class Tf { raw, binary, by_length, by_largest, log_by_length, sublinear };
enum class Idf { none, smooth, plain, plain_plus_one, df_plus_one };

// `count` occurrences among a document's `length` terms, whose commonest occurs `largest` times.
inline double term_frequency(Tf kind, double count, double length, double largest) {
  switch (kind) {
    case Tf::binary:
      return 1;
    case Tf::by_length:
      return count / length;
    case Tf::by_largest:
      return count / largest;
    case Tf::log_by_length:
      return std::log1p(count / length);
    case Tf::sublinear:
      return 1 + std::log(count);
    default:
      return count;
  }
}

// Where a formula would divide by zero, an unseen term counts as seen once.
inline double inverse_document_frequency(Idf kind, double documents, double frequency) {
  switch (kind) {
    case Idf::smooth:
      return std::log((1 + documents) / (1 + frequency)) + 1;
    case Idf::plain:
      return std::log(documents / std::fmax(frequency, 1));
    case Idf::plain_plus_one:
      return std::log(documents / std::fmax(frequency, 1)) + 1;
    case Idf::df_plus_one:
      return std::log(documents / (frequency + 1));
    default:
      return 1;
  }
}

// A vector of zeros stays zero.
inline void normalise_l2(std::span<double> values) {
  double squares = 0;
  for (const double value : values) squares += value * value;
  if (squares == 0) return;
  const double length = std::sqrt(squares);
  for (double& value : values) value /= length;
}

}  // namespace oddline
