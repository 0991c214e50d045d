#include "pipeline/watches/novelty/harm.h"

#include "pipeline/parse/request.h"
#include "pipeline/text/ascii.h"
#include "pipeline/watches/watch.h"

namespace oddline {
namespace {

using namespace std::chrono;

// An outbreak ends at a pause of this long, or of this share of the line's usual gap if that is less.
constexpr Duration kLongestPause = 2min;
constexpr double kShareOfUsualGap = 0.125;
// The size that pages is at least this, and twice the second-largest of the past.
constexpr double kLeastSizeToPage = 5;
constexpr double kMultipleOfHabit = 2;
// Each occasion on which the stream had a lasting failure adds this share, up to a limit.
constexpr double kShareForLasting = 0.5;
constexpr double kMostSizeToPage = 28;
constexpr double kFailuresOfUnrest = 20;
constexpr double kLeastWeight = 0.25;
constexpr Duration kOneOccasion = 2h;
// The log odds at which one line pages. They rise with the logarithm of how many new failures the stream has
// had, since each was a chance for the model to err, and with each earlier outbreak of that very line.
constexpr double kGravityToPage = 1.9;
constexpr double kGravityForDoubt = 1;
constexpr double kGravityForRepeat = 1;
// The same for the odds that a new line is a failure at all, and so a ticket.
constexpr double kOddsOfTicket = 0;
constexpr double kOddsForDoubt = 0.5;
constexpr double kFewFailures = 3;

// A failure that its author played down, or that the model doubts, must last longer. A stated error counts
// for something whatever its words, unless it is an outsider's.
double weight_of(const Occurrence& line) {
  if (line.status >= 500) return 1;
  if (line.meaning.sense == Sense::outsider) return 0;
  const double weight = std::clamp(3.0 * line.meaning.trouble - 1, 0.0, 1.0);
  if (line.level >= Level::error) return std::max(weight, kLeastWeight);
  return line.level == Level::unknown ? weight : weight / 2;
}

std::uint64_t route_bit(const Occurrence& line) {
  const std::optional<Request> request = line.status >= 500 ? find_request(line.record.fields) : std::nullopt;
  if (!request) return 0;
  const std::string_view first_segment =
      request->path.substr(0, request->path.find_first_of("/?0123456789", 1));
  return std::uint64_t{1} << (hash_text(first_segment) % 64);
}

double unrest_of(const Scene& scene, const Outbreak& outbreak);
Duration pause_that_ends(const Scene& scene, const Outbreak& outbreak) {
  const Duration watched = std::min<Duration>(outbreak.began - scene.began, FadingSum<7 * 24>::kHalfLife);
  const double usual_gap = static_cast<double>(watched.count()) / (1 + outbreak.usual.at(outbreak.began));
  return Duration(std::llround(
      std::min(kLongestPause.count() / unrest_of(scene, outbreak), kShareOfUsualGap * usual_gap)));
}

void close(Outbreak& outbreak, double usual_steps, Time now) {
  const double size = outbreak.size;
  const double largest = outbreak.largest.at(now);
  outbreak.earlier.add(1, now);
  outbreak.usual.add(usual_steps, now);
  outbreak.second_largest.add(std::max(0.0, std::min(size, largest) - outbreak.second_largest.at(now)), now);
  outbreak.largest.add(std::max(0.0, size - largest), now);
  outbreak.size = 0;
}

// From 1, for a stream that never has new or lasting failures. The occasion that is going on does not count.
double unrest_of(const Scene& scene, const Outbreak& outbreak) {
  const Alarms& alarms = scene.model.totals.alarms;
  const double occasions =
      alarms.lasting.at(outbreak.began) - (outbreak.began - alarms.lasting.last() < kOneOccasion ? 1 : 0);
  return std::min(kMostSizeToPage / kLeastSizeToPage,
                  1 + kShareForLasting * std::max(0.0, occasions) +
                      alarms.new_failures.at(outbreak.began) / kFailuresOfUnrest);
}

double pressure_of(const Scene& scene, const Occurrence& line, const Outbreak& outbreak) {
  const double weight = weight_of(line);
  if (weight < kLeastWeight) return 0;
  const double of_stream =
      std::min(kMostSizeToPage, std::floor(kLeastSizeToPage * unrest_of(scene, outbreak) / weight));
  return outbreak.size / (scene.policy.caution() *
                          std::max(of_stream, kMultipleOfHabit * outbreak.second_largest.at(outbreak.began)));
}

}  // namespace

Assessment assess(const Scene& scene, const Occurrence& line, const Outbreak& past, Time now) {
  Outbreak outbreak = past;
  bool is_first =
      line.is_new && !scene.policy.episodes->known_failures.knows(line.pattern, scene.clock.to_log_time(now));
  if (now - past.last_step >= Step::kLength) {
    const bool has_paged = pressure_of(scene, line, past) >= 1;
    // One outage must not make the next one usual.
    if (past.size > 0 && now - past.last_step > (has_paged ? kLongestPause : pause_that_ends(scene, past)))
      close(outbreak, std::min<double>(past.size, kLeastSizeToPage), now);
    if (outbreak.size++ == 0) {
      outbreak.began = now;
      outbreak.harm = Harm::none;
      outbreak.routes |= route_bit(line);
      is_first = is_first || (outbreak.routes != past.routes && !line.is_new && !line.is_routine);
    }
    outbreak.last_step = now;
  }

  const double pressure = pressure_of(scene, line, outbreak);
  const bool is_worse =
      pressure >= 1 || (pressure >= kPressureToAgree && outbreak.size > 1.5 * outbreak.largest.at(now));
  Harm harm = is_worse ? Harm::internal : Harm::none;
  if (is_first || (line.meaning.sense == Sense::outage && !line.is_routine)) {
    const double doubt = std::log1p(scene.model.totals.alarms.new_failures.at(now) / kFewFailures) +
                         std::log(scene.policy.caution());
    const double trouble = line.meaning.trouble;
    if (is_first &&
        (line.status >= 500 || std::log(trouble / (1 - trouble)) >= kOddsOfTicket + kOddsForDoubt * doubt))
      harm = Harm::internal;
    if (line.status == 0 && !line.is_routine &&
        line.meaning.gravity >=
            kGravityToPage + kGravityForDoubt * doubt + kGravityForRepeat * outbreak.earlier.at(now))
      harm = Harm::outage;
  }
  // A harmless line of the same family shares its outbreak, and not its gravity.
  outbreak.harm = std::max(outbreak.harm, harm);
  if (line.meaning.sense != Sense::outage)
    harm = std::min(outbreak.harm, Harm::internal);
  else
    harm = outbreak.harm;
  return {outbreak, {harm, harm == Harm::outage ? 1 : kInternalExcessToPage * pressure}};
}

void learn_from(Scene& scene, const Occurrence& line, const Assessment& assessment, Outbreak& outbreak,
                Time now) {
  outbreak = assessment.outbreak;
  Alarms& alarms = scene.model.totals.alarms;
  if (line.is_new && line.meaning.sense >= Sense::failure) {
    alarms.new_failures.add(1, now);
    if (assessment.sign.harm < Harm::outage)
      scene.policy.episodes->known_failures.note(line.pattern, scene.clock.to_log_time(now));
  }
  if (outbreak.size * weight_of(line) >= kLeastSizeToPage &&
      outbreak.began - alarms.lasting.last() >= kOneOccasion)
    alarms.lasting.add(1, now);
}

void adopt(Outbreak& outbreak, Time now) { close(outbreak, outbreak.size, now); }

}  // namespace oddline
