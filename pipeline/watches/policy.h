#pragma once

#include <functional>
#include <memory>

#include "pipeline/incidents/episodes.h"
#include "pipeline/model/classifier.h"
#include "pipeline/settings.h"
#include "pipeline/watches/novelty/weights.h"
#include "pipeline/watches/rules.h"

namespace oddline {

// What all the streams of one pipeline have in common.
struct Policy {
  StreamSettings settings;
  Rules ignore;
  Rules always;
  std::unique_ptr<Classifier> classifier;
  std::shared_ptr<Episodes> episodes;
  Features weights = kFittedWeights;
  bool live = true;  // Arrival times mean something.
  bool tells_only_of_ends = false;
  bool merged = false;  // See Pipeline::set_merged().

  // Either may be empty. See Pipeline::on_finding() and Pipeline::on_features().
  std::function<void(const Incident&, const Finding&)> on_finding;
  std::function<void(std::uint64_t line, const Features&)> on_features;

  double threshold() const {
    return settings.sensitivity == Sensitivity::high ? 1 : settings.sensitivity == Sensitivity::low ? 3.5 : 2;
  }
  // How much evidence a rate, a value or a session needs, as a multiple of the default.
  double caution() const {
    return settings.sensitivity == Sensitivity::high ? 0.6 : settings.sensitivity == Sensitivity::low ? 2 : 1;
  }
};

}  // namespace oddline
