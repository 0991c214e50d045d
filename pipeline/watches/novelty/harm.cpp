#include "pipeline/watches/novelty/harm.h"

#include "pipeline/parse/request.h"
#include "pipeline/records/component.h"
#include "pipeline/text/cursor.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStep = 5s;
// An outbreak ends at a pause of this long, or of this share of the line's usual gap if that is less.
constexpr Duration kLongestPause = 2min;
constexpr double kShareOfUsualGap = 0.05;
// A record straggles behind an outbreak if it comes this many times later than the others did.
constexpr int kGapsToStraggle = 6;
// The size that pages in a calm stream, and in the most restless, unless the line has a larger habit.
constexpr double kLeastSizeToPage = 5;
constexpr double kMostSizeToPage = 28;
constexpr double kLeastWeight = 0.25;
constexpr double kSurelyNotOurs = 0.15;
// What makes a stream twice as restless as a calm one.
constexpr double kOccasionsOfUnrest = 2;
constexpr double kFailuresOfUnrest = 20;
constexpr Duration kOneOccasion = 2h;
// The log odds at which one line pages. They rise with the stream's doubt, and with each earlier outbreak of
// that line.
constexpr double kGravityToPage = 0.8;
constexpr double kGravityForDoubt = 1.75;
constexpr double kGravityForRepeat = 2;
constexpr Duration kSameOutage = 1h;
// The same for the odds that a new line is a failure at all, and so a ticket. They start from even.
constexpr double kOddsWithNoneToExcuse = -0.6;
constexpr double kOddsForDoubt = 0.5;
constexpr double kOddsForInfo = 0.5;
constexpr double kFewFailures = 3;
constexpr double kMostFailures = 40;  // A line that the model is sure of pages in any stream.
// A stream that has only just begun is doubted like one that has had this many new failures.
constexpr double kFailuresOfPrior = 6;
constexpr Duration kPriorHalfLife = 10min;

// A failure that its author played down, or that the model doubts, must last longer. A stated error counts
// for something whatever its words, unless it is surely an outsider's.
double weight_of(const Occurrence& line) {
  if (line.status >= 500) return 1;
  if (line.meaning.sense == Sense::outsider && line.meaning.trouble < kSurelyNotOurs) return 0;
  const double weight = std::clamp(4.0 * line.meaning.trouble - 2, 0.0, 1.0);
  if (line.level >= Level::error) return std::max(weight, kLeastWeight);
  return line.level == Level::unknown ? weight : weight / 2;
}

std::uint64_t route_bit(const Occurrence& line) {
  const std::optional<Request> request = line.status >= 500 ? find_request(line.record.fields) : std::nullopt;
  if (!request) return 0;
  const std::string_view segment = request->path.substr(0, request->path.find_first_of("/?0123456789", 1));
  return std::uint64_t{1} << (hash_text(segment) % 64);
}

// A hash of the record's host and message, which tells db1 from db2 and sda from sdb. Numbers and ids of four
// or more digits are left out. It is too short to give a secret away.
std::uint16_t place_of(const Record& record) {
  std::uint64_t hash = hash_text(record.host);
  for (Cursor cursor(ascii::before(record.message, '\n')); !cursor.done(); cursor.advance(1)) {
    const std::string_view word = cursor.take_word();
    if (!word.empty() && std::ranges::count_if(word, ascii::is_digit) < 4) hash = hash_text(word, hash);
  }
  return static_cast<std::uint16_t>(hash);
}

std::uint32_t writer_of(const Record& record) {
  return static_cast<std::uint32_t>(hash_text(record.host, hash_text(record.origin))) | 1;
}

bool spreads(const Outbreak& outbreak, const Record& record) {
  return outbreak.writer != 0 && outbreak.writer != writer_of(record);
}

// The place of the origin's service among the stream's alarms, which may be their end. Past a limit, new
// services share the last place.
std::size_t place_in(const std::vector<Alarms>& alarms, std::string_view origin) {
  constexpr std::size_t kMostServices = 64;
  const auto found = std::ranges::find(alarms, hash_text(service_of_origin(origin)), &Alarms::service);
  return std::min<std::size_t>(found - alarms.begin(), kMostServices);
}

Alarms alarms_of(const Scene& scene, const Record& record) {
  const std::vector<Alarms>& alarms = scene.model.totals.alarms;
  // A line that was typed is taken to come from where the last one did.
  const std::size_t place = place_in(alarms, record.origin.empty() ? scene.last.origin : record.origin);
  return place < alarms.size() ? alarms[place] : Alarms();
}

Duration age_of(const Scene& scene, Time now) {
  return scene.model.totals.records == 0 ? 0s : now - scene.began;
}

// 1 for a stream that never has new or lasting failures. The occasion that is going on does not count.
double unrest_of(const Alarms& alarms, Time now) {
  const double occasions = alarms.lasting.at(now) - (now - alarms.lasting.last() < kOneOccasion ? 1 : 0);
  const double unrest =
      1 + std::max(0.0, occasions) / kOccasionsOfUnrest + alarms.new_failures.at(now) / kFailuresOfUnrest;
  return std::min(unrest, kMostSizeToPage / kLeastSizeToPage);
}

// Each new failure was a chance for the model to err, so the odds that it needs rise with their logarithm.
double doubt_of(const Scene& scene, const Record& record, Time now) {
  const double prior =
      scene.has_baseline ? 0 : kFailuresOfPrior * std::exp2(-1.0 * age_of(scene, now) / kPriorHalfLife);
  const double failures = std::min(kMostFailures, prior + alarms_of(scene, record).new_failures.at(now));
  return std::log1p(failures / kFewFailures) + std::log(scene.policy.caution());
}

void close(Outbreak& outbreak, double usual_steps) {
  const Time now = outbreak.last_step;
  outbreak.earlier.add(1, now);
  outbreak.usual.add(usual_steps, now);
  outbreak.largest.add(std::max(0.0, outbreak.size - outbreak.largest.at(now)), now);
  outbreak.peaks.add(outbreak.size / kLeastSizeToPage, outbreak.began, now - outbreak.began);
  outbreak.size = 0;
}

void begin(const Scene& scene, const Record& record, Outbreak& outbreak, Time now) {
  const Duration watched = std::min(age_of(scene, now), decltype(outbreak.usual)::kHalfLife);
  const double usual_gap = static_cast<double>(watched.count()) / (1 + outbreak.usual.at(now));
  outbreak.began = now;
  outbreak.harm = Harm::none;
  outbreak.unrest = static_cast<float>(unrest_of(alarms_of(scene, record), now));
  outbreak.habit = static_cast<float>(outbreak.peaks.bar(now));
  outbreak.longest_pause = Duration(std::llround(
      std::min(static_cast<double>(kLongestPause.count()) / outbreak.unrest, kShareOfUsualGap * usual_gap)));
}

double pressure_of(const Scene& scene, const Occurrence& line, const Outbreak& outbreak) {
  const double weight = weight_of(line);
  if (weight < kLeastWeight) return 0;
  const double of_stream = std::min(kMostSizeToPage, std::floor(kLeastSizeToPage * outbreak.unrest / weight));
  return outbreak.size / (scene.policy.caution() * std::max(of_stream, kLeastSizeToPage * outbreak.habit));
}

// A lone record after a flood is an everyday one, and must not keep the page open. A second step soon after
// it means that the flood is back.
bool straggles(Outbreak& outbreak, Time now) {
  const Duration gap = std::max<Duration>(kStep, (outbreak.last_step - outbreak.began) / outbreak.size);
  if (now - outbreak.last_step <= kGapsToStraggle * gap) return false;
  const Duration since_last = now - outbreak.last_straggler;
  if (since_last >= kStep) outbreak.last_straggler = now;
  return since_last < kStep || since_last > kGapsToStraggle * gap / 2;
}

// Whether a line that comes for the first time is worth a ticket.
bool is_failure(const Scene& scene, const Occurrence& line, Time now) {
  // An error is taken at its word in a stream that has had none but its own.
  const bool has_none_to_excuse = alarms_of(scene, line.record).excused.at(now) < 0.5;
  if (line.status >= 500 || (line.level >= Level::error && has_none_to_excuse)) return true;
  const double odds = std::log(line.meaning.trouble / (1.0 - line.meaning.trouble));
  return odds >= (has_none_to_excuse ? kOddsWithNoneToExcuse : 0) +
                     kOddsForDoubt * doubt_of(scene, line.record, now) +
                     (line.level == Level::info ? kOddsForInfo : 0);
}

// A rare line that began with an outage and goes on with it may be its cause, whatever the model makes of it.
bool is_part_of_trouble(const Scene& scene, const Occurrence& line, const Outbreak& outbreak, Time now) {
  if (outbreak.harm != Harm::none || line.is_routine || outbreak.size < 2 || scene.role != Role::live)
    return false;
  const Time common = scene.clock.moment().common;
  return scene.policy.episodes->has_trouble_since(common - (now - outbreak.began), common);
}

bool is_outage(const Scene& scene, const Occurrence& line, const Outbreak& outbreak, Time now) {
  return line.meaning.sense == Sense::outage && line.status == 0 && !line.is_routine &&
         line.meaning.gravity >= kGravityToPage + kGravityForDoubt * doubt_of(scene, line.record, now) +
                                     kGravityForRepeat * outbreak.earlier.at(now);
}

}  // namespace

Assessment assess(const Scene& scene, const Occurrence& line, const Outbreak& past, Time now) {
  Outbreak outbreak = past;
  bool is_first =
      line.is_new && !scene.policy.episodes->known_failures.knows(line.pattern, scene.clock.to_log_time(now));
  // All that is in a baseline is usual, however long it went on.
  if (past.size > 0 && past.began < scene.baseline_ended) adopt(outbreak);
  if (const Duration pause = now - past.last_step; pause >= kStep || outbreak.size == 0) {
    // One outage must not make the next one usual, and a pause does not split it.
    const bool has_paged = outbreak.size > 0 && pressure_of(scene, line, past) >= 1;
    if (has_paged && pause <= kLongestPause && line.meaning.sense != Sense::outage &&
        straggles(outbreak, now))
      return {std::move(outbreak), {}};
    if (outbreak.size > 0 && pause > (has_paged ? kLongestPause : past.longest_pause))
      close(outbreak,
            scene.role == Role::baseline ? past.size : std::min<double>(past.size, kLeastSizeToPage));
    if (outbreak.size++ == 0) {
      begin(scene, line.record, outbreak, now);
      outbreak.routes |= route_bit(line);
      is_first = is_first || (outbreak.routes != past.routes && !line.is_new && !line.is_routine);
    }
    outbreak.last_step = now;
    outbreak.writer = outbreak.size > 1 ? writer_of(line.record) : 0;
  } else if (spreads(outbreak, line.record)) {
    outbreak.writer = 0;
    ++outbreak.size;
  }
  const double pressure = pressure_of(scene, line, outbreak);
  // An everyday failure has runs by chance, so only one of the size of a page counts.
  const bool is_worse = pressure >= 1 || (!line.is_routine && pressure >= kPressureToAgree &&
                                          outbreak.size > 1.5 * outbreak.largest.at(now) + 1);
  if (is_worse || (is_first && is_failure(scene, line, now)) ||
      is_part_of_trouble(scene, line, outbreak, now))
    outbreak.harm = std::max(outbreak.harm, Harm::internal);
  if (outbreak.harm != Harm::outage && is_outage(scene, line, outbreak, now)) {
    // An outage that is back so soon in the same place has woken somebody already. It pages again if it
    // lasts.
    const std::uint16_t place = place_of(line.record);
    const bool is_same = place == past.place && now - past.last_outage < kSameOutage;
    if (!is_same) outbreak.harm = Harm::outage;
    const bool is_heard = scene.role == Role::live && !scene.incidents.muted();
    if (is_heard) std::tie(outbreak.place, outbreak.last_outage) = std::pair(place, now);
  } else if (outbreak.harm == Harm::outage && past.last_outage >= outbreak.began) {
    outbreak.last_outage = now;
  }
  // A milder line of the same family shares its outbreak, and not its gravity.
  const Harm harm =
      line.meaning.sense == Sense::outage ? outbreak.harm : std::min(outbreak.harm, Harm::internal);
  return {std::move(outbreak), {harm, harm == Harm::outage ? 1 : kInternalExcessToPage * pressure}};
}

bool changes_nothing(const Occurrence& line, const Outbreak& outbreak, Time now) {
  return now - outbreak.last_step < kStep && outbreak.harm == Harm::none &&
         line.meaning.sense != Sense::outage && !spreads(outbreak, line.record);
}

void learn_from(Scene& scene, const Occurrence& line, Outbreak assessed, Outbreak& outbreak, Time now) {
  outbreak = std::move(assessed);
  if (scene.role == Role::baseline) outbreak.harm = Harm::none;
  std::vector<Alarms>& all = scene.model.totals.alarms;
  const std::size_t place = place_in(all, line.record.origin);
  if (place == all.size()) all.push_back({.service = hash_text(service_of_origin(line.record.origin))});
  Alarms& alarms = all[place];
  if (line.is_new && line.meaning.sense >= Sense::failure) {
    alarms.new_failures.add(1, now);
    if (line.meaning.sense == Sense::failure)
      scene.policy.episodes->known_failures.note(line.pattern, scene.clock.to_log_time(now));
  } else if (line.meaning.sense == Sense::outsider || (line.is_new && line.level >= Level::error)) {
    if (alarms.excused.at(now) < 1) alarms.excused.add(1, now);
  }
  if (outbreak.size * weight_of(line) >= kLeastSizeToPage &&
      outbreak.began - alarms.lasting.last() >= kOneOccasion)
    alarms.lasting.add(1, now);
}

void adopt(Outbreak& outbreak) { close(outbreak, outbreak.size); }

}  // namespace oddline
