#include "pipeline/incidents/incident_json.h"

#include <rapidcheck.h>

#include <cmath>

#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

// An alert that cannot be read back would block its queue, and the next start.
TEST(IncidentJson, EveryAsciiByteComesBackFromEveryPlaceInAText) {
  for (char byte = 0; byte < 127; ++byte) {
    for (std::size_t at = 0; at < 70; ++at) {
      const Incident incident{.findings = {{.text = std::string(69, 'x').insert(at, 1, byte)}}};
      ASSERT_EQ(incident_from_json(to_json(incident)), incident) << int{byte} << " at " << at;
    }
  }
}

TEST(IncidentJson, NumbersComeBackExactly) {
  EXPECT_TRUE(rc::check([](double score, int exponent, std::uint64_t count) {
    const Incident incident{.count = count, .findings = {{.score = std::ldexp(score, exponent % 200)}}};
    RC_ASSERT(incident_from_json(to_json(incident)) == incident);
  }));
  EXPECT_EQ(incident_from_json(to_json({.findings = {{.score = INFINITY}}})).lead().score, 0);
}

}  // namespace
}  // namespace oddline
