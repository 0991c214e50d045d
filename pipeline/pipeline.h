#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/incidents/incident.h"
#include "pipeline/model/classifier.h"
#include "pipeline/record.h"
#include "pipeline/role.h"
#include "pipeline/settings.h"
#include "pipeline/state/state_entry.h"
#include "pipeline/stream.h"
#include "pipeline/watches/novelty/weights.h"

namespace oddline {

class Episodes;

// What stands in for time in records that carry none.
enum class UntimedRecords { arrival, evenly_spaced };

// Records in, incidents out, for one configured stream and the keyed streams split from it.
// `scan` and the daemon both drive this class. Not thread-safe: one thread owns it at a time.
class Pipeline {
 public:
  // The settings must have passed the checks in settings.h. `name` holds no "/". Pipelines whose
  // incidents are to form episodes together are given the same `episodes`; null gives it its own.
  Pipeline(std::string name, const StreamSettings& settings, UntimedRecords untimed = UntimedRecords::arrival,
           std::shared_ptr<Episodes> episodes = nullptr);
  ~Pipeline();

  // Where a Reader sends its records. It lives as long as the pipeline.
  RecordConsumer& input(Role role);

  // What a broker carried the next records under. It names their keyed stream unless the settings name a
  // field for that. It must be UTF-8; an empty one stands for the configured stream.
  void set_message_key(std::string_view key);

  // Whether the next records come in the order of their times, whatever their origins. Then a backlog
  // teaches their joint rate.
  void set_merged(bool merged);

  // Lets time pass while nothing arrives: resolves incidents and notices silence. Call it about once a
  // second, but not while input is being held back.
  void tick(Time now);

  // The next record does not follow on from the last one, so the gap between them is no silence.
  // A pipeline that was loaded starts this way.
  void interrupt();

  // The last log of this container has been removed, or with an empty name, the last of all. The streams that
  // they fed are no longer watched until their next record, so that is no silence.
  void depart(std::string_view container);

  // Resolves every open incident, at the end of a scan.
  void finish();

  // Gives each open incident a `progressed` event, for a store that has not heard of it.
  void report_open_incidents();

  // Whether an event that should be sent is waiting.
  bool has_alerts() const;
  // The events since the last call, in order. Store them together with save().
  std::vector<IncidentEvent> take_events();
  // From now on, the only events are those of incidents that have resolved.
  void tell_only_of_ends();

  // Writes the entries that changed since the last call; none if nothing did.
  void save(StateWriter& writer);
  // Before any input, pass every stored entry of this stream and its keyed streams, each stream's in
  // order of table. Throws std::exception on an entry that is damaged.
  void load(const StateKey& key, std::string_view value);

  void reconfigure(const StreamSettings& settings);
  // Attaches a trained model to all its streams, or with null removes it. Call it after load().
  void set_classifier(std::unique_ptr<Classifier> classifier);

  // Stream::explain(), by the stream that the text's key would send it to. A text without a key goes to the
  // split stream that is named. If none is, and every record so far has had a key, the answer is undecided.
  Explanation explain(std::string_view text, std::string_view stream = "");
  // Only whether it would alert as a line, which is much quicker to give.
  bool would_alert(const Record& record);

  // `tell` hears of every finding as it is raised, also of those that its incident has no room for.
  void on_finding(std::function<void(const Incident&, const Finding&)> tell);
  // These two are for fitting the weights. `tell` hears of each live record that is the first of its pattern.
  void on_features(std::function<void(std::uint64_t line, const Features&)> tell);
  void set_weights(const Features& weights);

  // Of all its tables.
  std::size_t memory_bytes() const;
  // From now on it stays under this, by forgetting the rarest patterns of its largest streams.
  void limit_memory(std::size_t bytes);

  // The configured stream comes first. A keyed one that has long been idle goes, at the next input or tick.
  std::vector<Stream*> streams();
  Stream* find(std::string_view name);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace oddline
