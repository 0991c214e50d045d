#pragma once

#include <string>
#include <vector>

#include "pipeline/watches/rate/series.h"
#include "pipeline/watches/watch.h"

namespace oddline {

// Tells of a route that starts to fail while another already does, which the count of all 5xx does not show.
class FailingRoutes {
 public:
  // Takes a sampled record with a 5xx status, and returns whether it has a route.
  bool count(const Observation& seen, const Pattern& pattern, std::span<const Variable> variables);
  // Returns whether there were such records.
  bool close_step(const Step& step, Scene& scene);

  std::size_t memory_bytes() const { return routes_.capacity() * (sizeof(Route) + kContextBytes); }
  void fields(auto& field) {
    field(1, total_);
    field(2, routes_);
    field(3, sampled_);
  }

 private:
  struct Route {
    std::uint64_t hash = 0;
    std::string name;
    std::uint32_t this_step = 0;
    Time last_seen;
    std::uint64_t pattern = 0;
    Rise rise;
    MinuteCounts minutes;
    std::string text;  // Of its last record. Not redacted, so not stored.
    std::uint64_t line = 0;

    void fields(auto& field) {
      field(1, hash);
      field(2, name);
      field(3, this_step);
      field(4, last_seen);
      field(5, pattern);
      field(6, rise);
      field(7, minutes);
    }
  };

  bool began_after_another(const Route& route, Time now) const;
  static void report(Route& route, double sampled_share, const Step& step, Scene& scene);

  Exposure total_;  // Its records are those that the sample stands for.
  std::vector<Route> routes_;
  std::uint32_t sampled_ = 0;  // In this step.
  std::string name_;
};

}  // namespace oddline
