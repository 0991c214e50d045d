#pragma once

#include <functional>

#include "tests/pipeline/harness.h"

namespace oddline {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

// A harness with random traffic, and what its series have found.
struct Watched : testing::Test, Harness {
  void play(Duration span, const std::function<void()>& once) {
    for (const Time end = now + span; now < end;) once();
  }
  double around(double median, double spread = 0.3) {
    return median * std::lognormal_distribution<>(0, spread)(random);
  }
  Duration random_gap(double per_second) {
    return Duration(std::lround(std::exponential_distribution<>(per_second / 1000)(random)));
  }

  std::vector<Finding> findings(Severity least = Severity::info) {
    std::vector<Finding> all;
    for (const Incident& incident : incidents()) {
      for (const Finding& finding : incident.findings) {
        if (finding.severity >= least) all.push_back(finding);
      }
    }
    return all;
  }
  std::vector<std::string> titles(Severity least = Severity::warning) {
    std::vector<std::string> all;
    for (const Finding& finding : findings(least)) all.push_back(finding.title);
    return all;
  }
};

}  // namespace oddline
