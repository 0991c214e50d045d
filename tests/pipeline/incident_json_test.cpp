#include "pipeline/incidents/incident_json.h"

#include <rapidcheck.h>

#include <boost/json/parse.hpp>
#include <cmath>

#include "pipeline/state/codec.h"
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

TEST(IncidentJson, EachKindOfEvidenceComesBackFromJsonAndFromTheStoredForm) {
  Incident incident{.id = "a", .severity = Severity::info, .omitted = 3};
  incident.episode = {"b", "headline", "why", "news", Severity::critical, kStart, {"db", "app"}, true};
  for (const Evidence& evidence :
       {Evidence(), Evidence(RateEvidence{1, 2, 3, {4, 5}}), Evidence(ValueEvidence{"ms", 1, 2, 3, {4}}),
        Evidence(SessionEvidence{"order", "paid", "sent", 2, 5, {"7"}, {"made", "paid"}})}) {
    incident.findings.push_back({.title = "title",
                                 .since = kStart,
                                 .terms = {{.term = "new"}, {.term = "old", .first_seen = kStart}},
                                 .evidence = evidence});
  }
  EXPECT_EQ(incident_from_json(to_json(incident)), incident);
  EXPECT_EQ(incident_from_tree(to_json_tree(incident)), incident);
  EXPECT_EQ(to_json_tree(incident), boost::json::parse(to_json(incident)).as_object());
  Incident decoded;
  decode(encode(incident), decoded);
  EXPECT_EQ(decoded, incident);
}

}  // namespace
}  // namespace oddline
