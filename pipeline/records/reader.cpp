#include "pipeline/records/reader.h"

#include <utility>

#include "pipeline/parse/continuation.h"
#include "pipeline/records/container_lines.h"
#include "pipeline/records/json_array.h"
#include "pipeline/records/line_splitter.h"
#include "pipeline/records/record_maker.h"
#include "pipeline/state/codec.h"
#include "pipeline/text/ascii.h"
#include "pipeline/text/byte_kernels.h"
#include "pipeline/text/cleaning.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

// The record that waits for its continuation lines.
struct HeldRecord {
  std::string_view text;  // Of the caller's bytes during feed(), otherwise of `copy`. Empty if none.
  std::string copy;
  std::uint64_t line = 0;
  Time wrapper_time;  // Zero unless it was restored with one.
  Trace trace = Trace::none;

  void own() {
    if (text.data() != copy.data()) text = copy.assign(text);
  }
};

struct SavedReader {
  LineSplitter::State splitter;
  std::uint64_t line = 0;
  std::array<std::string, 2> fragments;
  std::string held_text;
  std::uint64_t held_line = 0;
  Time held_wrapper_time;
  Trace held_trace = Trace::none;
  std::vector<InterleavedRecords::Waiting> interleaved;
  std::string columns;

  void fields(auto& field) {
    field(1, splitter);
    field(2, line);
    field(3, fragments);
    field(4, held_text);
    field(5, held_line);
    field(6, held_wrapper_time);
    field(7, held_trace);
    field(8, interleaved);
    field(9, columns);
  }
};

bool is_within(std::string_view part, std::string_view whole) {
  const std::less<> precedes;
  return !precedes(part.data(), whole.data()) && precedes(part.data(), whole.data() + whole.size());
}

// Keeps lines that cleaning has changed, so that their records too can be handed over many at a time.
class Shelf {
 public:
  static constexpr std::size_t kBytes = 8192;

  bool holds(std::string_view text) const { return is_within(text, {bytes_.data(), used_}); }

  std::string_view keep(std::string_view text, Outlet& outlet) {
    if (text.size() > kBytes - used_) {
      outlet.hand_over();
      used_ = 0;
    }
    char* const place = bytes_.data() + used_;
    used_ += text.copy(place, text.size());
    return {place, text.size()};
  }

 private:
  std::array<char, kBytes> bytes_;
  std::size_t used_ = 0;
};

// It may be wrong about a line with a control character, which is never plain anyway.
bool is_ascii(std::string_view line) {
  const std::size_t plain = kByteKernels.plain_prefix_length(line);
  return plain == line.size() || !ascii::is_beyond(line[plain]);
}

// What is left of a JSON array's lines once its elements have become records.
bool is_array_punctuation(std::string_view line) {
  return line == "[" || line == "]" || line == "," || line == "[]";
}

}  // namespace

// The first half of the work: makes clean lines of bytes, and joins those that have no envelope.
class Reader::Stages {
 public:
  Stages(const ReaderSettings& settings, std::string_view origin)
      : settings_(settings),
        splitter_(settings),
        containers_(settings.max_line_bytes),
        maker_(settings, origin, counts_) {}

  void feed(std::string_view bytes, Time now, Outlet& outlet) {
    maker_.now = now;
    const std::string_view fed = bytes;
    Shelf shelf;
    // A "#" may start an escape. One search serves all the lines before it.
    std::size_t next_hash = fed.find('#');
    std::optional<bool> is_utf8;  // The first line beyond ASCII has all that follow it checked at once.
    while (!bytes.empty()) {
      if (const std::string_view plain = splitter_.next_plain(bytes, is_utf8 == true); plain.empty()) {
        const std::optional<Line> line = splitter_.next(bytes);
        if (line && !is_utf8.has_value() && !is_ascii(line->bytes))
          is_utf8 = is_valid_utf8(bytes.substr(0, bytes.rfind('\n') + 1));
        if (line) take_line(*line, outlet);
      } else if (const std::size_t end = fed.size() - bytes.size(); next_hash < end) {
        next_hash = fed.find('#', end);
        take_line({plain}, outlet);
      } else {
        count({});
        if (!take_wrapped(plain, outlet)) take_text(plain, outlet);
      }
      // Only a view of the caller's bytes, or of the shelf, outlives the next line.
      if (is_within(held_.text, fed) || shelf.holds(held_.text)) continue;
      if (is_within(held_.text, cleaned_) && held_.text.size() <= Shelf::kBytes) {
        held_.text = shelf.keep(held_.text, outlet);
      } else {
        held_.own();
      }
    }
    outlet.hand_over();
    held_.own();
  }

  void look_ahead(std::string_view bytes, Time now) {
    struct FirstTime : RecordConsumer {
      void consume(const Record& record) override {
        if (!time && ++undated <= kMostUndatedRecords) time = record.time;
      }
      std::optional<Time> time;
      std::uint32_t undated = 0;
    } first;
    constexpr std::size_t kPiece = 1024;
    Reader scout(settings_, {});
    for (; !bytes.empty() && !first.time && first.undated <= kMostUndatedRecords;
         bytes.remove_prefix(std::min(kPiece, bytes.size())))
      scout.feed(bytes.substr(0, kPiece), now, first);
    scout.finish(now, first);
    maker_.time_of_preamble = first.time;
  }

  void feed_framed(std::string_view message, Time now, bool may_hold, Outlet& outlet) {
    maker_.now = now;
    release_held({}, outlet);
    if (!may_hold) maker_.release(outlet);
    const Line line = splitter_.whole(message);
    count(line);
    longest_ = std::max(longest_, line.bytes.size());
    const std::string_view text = clean(line.bytes);
    // Searching is much quicker than counting, and most messages are one line.
    const std::string_view rest = line.bytes.substr(std::min(line.bytes.find('\n'), line.bytes.size()));
    const std::string_view inner = rest.substr(0, rest.find_last_not_of(std::string_view("\r\n\0", 3)) + 1);
    counts_.lines += std::ranges::count(inner, '\n');
    if (ascii::trim_front(text).empty()) return;
    const RecordMaker::Text record{.text = text, .line = line_, .lasts = is_within(text, message)};
    may_hold ? maker_.take_entry(record, outlet) : maker_.emit(record, outlet);
  }

  void release_if_idle(Time now, Outlet& outlet) {
    if (now - maker_.now < settings_.multiline_timeout) return;
    if (maker_.now == Time{}) {
      maker_.now = now;  // Restored, and the continuation may be about to be read.
    } else {
      release(outlet);
    }
  }

  void finish(Time now, Outlet& outlet) {
    maker_.now = now;
    if (const std::optional<Line> line = splitter_.rest()) take_line(*line, outlet);
    release_all(outlet);
  }

  void release_all(Outlet& outlet) {
    held_.own();
    while (const auto unfinished = containers_.take_unfinished()) take_unwrapped(*unfinished, outlet);
    release(outlet);
  }

  void cut(Time now, Outlet& outlet) {
    maker_.now = now;
    if (const std::optional<Line> line = splitter_.cut()) take_line(*line, outlet);
    release_all(outlet);
  }

  std::size_t buffer_bytes() const {
    constexpr std::size_t kCopies = 8;  // Split, joined, cleaned and parsed.
    return kCopies * longest_ + unterminated_bytes() + held_.text.size() + containers_.fragments[0].size() +
           containers_.fragments[1].size() + maker_.interleaved().bytes() + maker_.parser().plan_bytes();
  }

  // A reader in the same place, as after a restart.
  std::unique_ptr<Stages> renewed() const {
    auto fresh = std::make_unique<Stages>(settings_, maker_.origin());
    fresh->restore(save());
    fresh->splitter_.take_unterminated_from(splitter_);
    fresh->maker_.now = maker_.now;
    fresh->counts_ = counts_;
    return fresh;
  }

  std::string save() const {
    SavedReader saved{
        splitter_.state(),  line_,       containers_.fragments,          std::string(held_.text),  held_.line,
        held_.wrapper_time, held_.trace, maker_.interleaved().waiting(), maker_.parser().columns()};
    redact(saved.held_text);
    for (std::string& fragment : saved.fragments) redact(fragment);
    for (InterleavedRecords::Waiting& record : saved.interleaved) redact_waiting(record);
    return encode(saved);
  }

  void restore(std::string_view bytes) {
    SavedReader saved;
    decode(bytes, saved);
    splitter_.restore(saved.splitter);
    line_ = saved.line;
    containers_.fragments = saved.fragments;
    held_ = {saved.held_text, {}, saved.held_line, saved.held_wrapper_time, saved.held_trace};
    held_.own();
    for (InterleavedRecords::Waiting& record : saved.interleaved)
      maker_.interleaved().push(std::move(record));
    maker_.parser().columns() = saved.columns;
  }

  bool holds_record() const { return !held_.text.empty() || maker_.holds_records(); }
  std::size_t unterminated_bytes() const { return splitter_.unterminated_bytes(); }
  ReaderCounts take_counts() { return std::exchange(counts_, {}); }

 private:
  static void redact_waiting(InterleavedRecords::Waiting& record) {
    redact(record.envelope);
    redact(record.lines);
  }

  void count(const Line& line) {
    line_ += (line.resumes ? 0 : 1) - std::min(line_, line.miscounted);
    counts_.lines += line.resumes ? 0 : 1;
    counts_.truncated += line.truncated ? 1 : 0;
    counts_.undecodable += line.undecodable ? 1 : 0;
  }

  std::string_view clean(std::string_view bytes) {
    const CleanText clean = clean_text(bytes, cleaned_);
    counts_.undecodable += clean.repaired ? 1 : 0;
    return clean.text;
  }

  // Wrappers come off before cleaning, because a runtime may split a line inside a character.
  void take_line(const Line& line, Outlet& outlet) {
    count(line);
    longest_ = std::max(longest_, line.bytes.size());
    std::string_view bytes = line.bytes;
    if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
    // A crash leaves a hole after half a line, and what follows it is a record of its own.
    constexpr std::string_view kHole("\0\0\0\0\0\0\0\0", 8);
    for (std::size_t hole = 0; (hole = bytes.find(kHole)) != std::string_view::npos;) {
      take_piece(bytes.substr(0, hole), outlet);
      held_.own();
      bytes.remove_prefix(std::min(bytes.size(), bytes.find_first_not_of('\0', hole)));
    }
    take_piece(bytes, outlet);
  }

  void take_piece(std::string_view bytes, Outlet& outlet) {
    if (!take_wrapped(bytes, outlet)) take_text(clean(bytes), outlet);
  }

  bool take_wrapped(std::string_view bytes, Outlet& outlet) {
    if (!ContainerLines::may_be_wrapped(bytes)) return false;
    const auto unwrapped = containers_.unwrap(bytes);
    if (unwrapped) take_unwrapped(*unwrapped, outlet);
    return unwrapped.has_value();
  }

  void take_unwrapped(const ContainerLines::Unwrapped& line, Outlet& outlet) {
    if (!line.complete) return;
    counts_.truncated += line.truncated ? 1 : 0;
    release_held({}, outlet);
    const auto stamp = maker_.parser().times().parse(line.time, maker_.now);
    maker_.take_printed({clean(line.bytes), line_, stamp ? stamp->time : Time{}}, line.is_stderr, outlet);
  }

  [[gnu::always_inline]] void take_text(std::string_view text, Outlet& outlet) {
    if (text.empty()) return;
    const bool is_alone = held_.trace == Trace::none && stands_alone(text);
    if (!is_alone && !starts_record(text, outlet)) return;
    release_held(text, outlet);
    held_.text = text;
    held_.line = line_;
    held_.trace = is_alone ? Trace::none : trace_started_by(text);
  }

  // Deals with a line that does not simply start a record, and leaves in `text` what is left to start one.
  bool starts_record(std::string_view& text, Outlet& outlet) {
    if (ascii::trim_front(text).empty()) return false;
    if (held_.trace == Trace::none && starts_json_elements(text)) take_elements(text, outlet);
    if (text.empty() || (held_.trace == Trace::none && is_array_punctuation(text))) return false;
    if (held_.text.empty() || !continues(held_.text, text, held_.trace)) return true;
    if (held_.text.size() + text.size() >= settings_.max_line_bytes) {
      ++counts_.truncated;
    } else {
      held_.own();
      held_.text = held_.copy.append(1, '\n').append(text);
    }
    return false;
  }

  void take_elements(std::string_view& text, Outlet& outlet) {
    release_held({}, outlet);
    for (std::string_view element; !(element = take_json_element(text)).empty();)
      maker_.take_record({element, line_}, {}, outlet);
    text = ascii::trim(text);
  }

  void release_held(std::string_view next, Outlet& outlet) {
    if (held_.text.empty()) return;
    const bool lasts = held_.text.data() != held_.copy.data();
    longest_ = std::max(longest_, held_.text.size());
    held_.trace = Trace::none;
    maker_.take_record(
        {std::exchange(held_.text, {}), held_.line, std::exchange(held_.wrapper_time, {}), lasts}, next,
        outlet);
  }

  void release(Outlet& outlet) {
    release_held({}, outlet);
    maker_.release(outlet);
  }

  ReaderSettings settings_;
  ReaderCounts counts_;
  LineSplitter splitter_;
  ContainerLines containers_;
  RecordMaker maker_;
  std::string cleaned_;
  HeldRecord held_;
  std::uint64_t line_ = 0;
  std::size_t longest_ = 0;  // Of its lines and records.
};

Reader::Reader(const ReaderSettings& settings, std::string_view origin)
    : stages_(std::make_unique<Stages>(settings, origin)) {}
Reader::~Reader() = default;
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;

void Reader::feed(std::string_view bytes, Time now, RecordConsumer& consumer) {
  with_outlet<RecordConsumer::kMostAtOnce>(consumer,
                                           [&](Outlet& outlet) { stages_->feed(bytes, now, outlet); });
}
void Reader::look_ahead(std::string_view bytes, Time now) { stages_->look_ahead(bytes, now); }
void Reader::feed_message(std::string_view message, Time now, RecordConsumer& consumer) {
  with_outlet<1>(consumer, [&](Outlet& outlet) { stages_->feed_framed(message, now, false, outlet); });
}
void Reader::feed_entry(std::string_view entry, Time now, RecordConsumer& consumer) {
  with_outlet<1>(consumer, [&](Outlet& outlet) { stages_->feed_framed(entry, now, true, outlet); });
}
void Reader::feed_entries(std::string_view bytes, std::size_t begin, std::span<const std::uint32_t> ends,
                          Time now, RecordConsumer& consumer) {
  with_outlet<RecordConsumer::kMostAtOnce>(consumer, [&](Outlet& outlet) {
    for (const std::size_t end : ends) {
      stages_->feed_framed(bytes.substr(begin, end - begin), now, true, outlet);
      begin = end;
    }
  });
}
void Reader::release_if_idle(Time now, RecordConsumer& consumer) {
  with_outlet<1>(consumer, [&](Outlet& outlet) { stages_->release_if_idle(now, outlet); });
}
void Reader::finish(Time now, RecordConsumer& consumer) {
  with_outlet<1>(consumer, [&](Outlet& outlet) { stages_->finish(now, outlet); });
}
void Reader::cut(Time now, RecordConsumer& consumer) {
  with_outlet<1>(consumer, [&](Outlet& outlet) { stages_->cut(now, outlet); });
}
std::size_t Reader::buffer_bytes() const { return stages_->buffer_bytes(); }
void Reader::free_buffers() { stages_ = stages_->renewed(); }
bool Reader::holds_record() const { return stages_->holds_record(); }
std::size_t Reader::unterminated_bytes() const { return stages_->unterminated_bytes(); }
std::string Reader::save() const { return stages_->save(); }
void Reader::restore(std::string_view saved) { stages_->restore(saved); }
ReaderCounts Reader::take_counts() { return stages_->take_counts(); }

}  // namespace oddline
