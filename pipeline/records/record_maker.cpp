#include "pipeline/records/record_maker.h"

#include "pipeline/records/container_path.h"
#include "pipeline/text/cleaning.h"
#include "pipeline/text/hash.h"

namespace oddline {
namespace {

using Views = RecordParser::Views;

constexpr int kUnreadTimesToReport = 20;
constexpr std::size_t kMostFieldsToKeep = 64;

// rsyslog leaves a space before a message, which is no indentation.
std::string_view as_printed(std::string_view line) {
  return line.size() > 1 && line[0] == ' ' && line[1] != ' ' ? line.substr(1) : line;
}

bool names_a_writer(const Field& field) { return look_up_key(field.key).meaning == Meaning::sender; }

// Its upper half is of where the line was printed, and its lower of the header. That is odd if it names a
// program.
std::uint64_t writer_of(const Record& record) {
  std::uint64_t place = hash_text(record.container, hash_text(record.unit));
  for (const Field& field : record.fields) {
    if (names_a_writer(field)) place = hash_text(field.text, place);
  }
  const std::uint64_t header = hash_text(record.program, hash_text(record.host)) >> 33U;
  return place << 32U | header << 1U | (record.program.empty() ? 0U : 1U);
}

// In a file, only a trace's first line has a header, and a shipper may send the lines one by one.
bool may_stand_under(std::uint64_t writer, std::uint64_t earlier) {
  return writer % 2 == 0 && earlier % 2 == 1 && writer >> 32U == earlier >> 32U;
}

// Asking invites_details() of every line would cost more than parsing it does. A writer's syslog headers
// are of one length, so a glance at the next line shows whether it is worth asking.
bool may_have_details(const Record& record, std::string_view printed, std::string_view next) {
  if (printed.data() + printed.size() != record.text.data() + record.text.size())
    return std::ranges::any_of(record.fields, names_a_writer);
  if (!record.container.empty() || ascii::is_blank(printed.front())) return true;
  const std::size_t header = record.text.size() - printed.size();
  if (next.size() <= header) return false;
  const std::string_view line = next.substr(header);
  const std::string_view word = Cursor(line).take_until_any<' ', ':'>();
  return word.empty() || word == "Traceback" || word == "Stack" || word.ends_with("Exception") ||
         word.ends_with("Error");
}

bool shows_a_clock(std::string_view text) {
  Cursor cursor(text.substr(0, 48));
  cursor.take_until_any<':'>();
  const char* const colon = cursor.rest().data();
  return colon != text.data() && ascii::is_digit(cursor.peek(1)) && ascii::is_digit(cursor.peek(2)) &&
         ascii::is_digit(colon[-1]) && !ascii::is_digit(cursor.peek(3));
}

}  // namespace

RecordMaker::RecordMaker(const ReaderSettings& settings, std::string_view origin, ReaderCounts& counts)
    : parser_(settings), interleaved_(settings), counts_(counts) {
  std::string scratch;
  origin_ = clean_text(origin, scratch).text;
  container_ = container_of_path(origin_);
}

[[gnu::always_inline]] inline Views RecordMaker::parse(const Text& text, Outlet& outlet) {
  // Member by member, because compilers clear a new Record with an instruction that is slow to start.
  Record& record = outlet.next();
  record.text = {text.text.data(), text.text.size()};
  record.message = {text.text.data(), text.text.size()};
  record.host = {};
  record.program = {};
  record.unit = {};
  record.container = container_;
  record.level = Level::unknown;
  record.time.reset();
  if (text.wrapper_time != Time{}) record.time = text.wrapper_time;
  record.arrival = now;
  record.origin = origin_;
  record.line = text.line;
  const Views views = parser_.parse(record);
  return text.lasts ? views : Views::of_parser;
}

[[gnu::always_inline]] inline void RecordMaker::send(Views views, Outlet& outlet) {
  Record& record = outlet.next();
  counts_.format = record.format;
  if (time_of_preamble) [[unlikely]] {
    if (record.time) time_of_preamble.reset();
    if (!record.time) record.time = time_of_preamble;
  }
  if (record.time && parser_.times().doubt().problem.empty()) {
    unread_times_ = 0;
  } else if (!has_reported_times_) {
    check_time(record);
  }
  if (views == Views::of_members && outlet.gathers() && record.fields.size() <= kMostFieldsToKeep) {
    if (storages_.size() <= outlet.place()) storages_.resize(outlet.place() + 1);
    parser_.keep_views(storages_[outlet.place()]);
    views = Views::of_text;
  }
  outlet.send(views == Views::of_text);
}

void RecordMaker::check_time(const Record& record) {
  const TimestampParser::Doubt& doubt = parser_.times().doubt();
  if (record.time == doubt.time) {
    counts_.time_problem = doubt.problem;
  } else if (record.time) {
    unread_times_ = 0;
  } else if (shows_a_clock(record.text) && ++unread_times_ == kUnreadTimesToReport) {
    counts_.time_problem =
        "its times are in no spelling that oddline knows, so its records count as having none";
  }
  has_reported_times_ = !counts_.time_problem.empty();
}

void RecordMaker::emit(const Text& record, Outlet& outlet) { send(parse(record, outlet), outlet); }

void RecordMaker::take_record(const Text& record, std::string_view next, Outlet& outlet) {
  if (parser_.take_directive(record.text)) return;
  const Views views = parse(record, outlet);
  const std::string_view printed = as_printed(parser_.enclosed_line());
  const bool may_open =
      !printed.empty() && (trace_started_by(printed) != Trace::none ||
                           (may_have_details(outlet.next(), printed, next) && invites_details(printed)));
  if (!may_open && interleaved_.empty()) return send(views, outlet);
  interleave(record, printed, may_open, outlet);
}

void RecordMaker::take_entry(const Text& entry, Outlet& outlet) {
  if (parser_.take_directive(entry.text)) return;
  const Views views = parse(entry, outlet);
  const std::string_view enclosed = parser_.enclosed_line();
  const std::string_view printed = enclosed.data() == nullptr ? entry.text : as_printed(enclosed);
  const bool may_open =
      !printed.empty() && (trace_started_by(printed) != Trace::none || invites_details(printed));
  if (!may_open && interleaved_.empty()) return send(views, outlet);
  interleave(entry, printed, may_open, outlet);
}

// The outlet's next record is that of `text`. It is parsed again when it leaves the queue.
void RecordMaker::interleave(const Text& text, std::string_view printed, bool may_open, Outlet& outlet) {
  const Record& record = outlet.next();
  const InterleavedRecords::Place place{text.line, record.time.value_or(Time{}), now};
  const std::uint64_t writer = writer_of(record);
  const bool is_one_line = printed.data() != nullptr && printed.find('\n') == std::string_view::npos &&
                           text.text.find('\n') == std::string_view::npos;
  const std::uint64_t earlier = interleaved_.empty() ? 0 : interleaved_.waiting().back().writer;
  if (!is_one_line || !joins(may_stand_under(writer, earlier) ? earlier : writer, printed, place)) {
    InterleavedRecords::Waiting waiting{.envelope = std::string(text.text),
                                        .writer = writer,
                                        .first_line = text.line,
                                        .wrapper_time = text.wrapper_time,
                                        .is_open = may_open && is_one_line,
                                        .last = place};
    if (waiting.is_open) {
      waiting.lines = printed;
      waiting.trace = trace_started_by(printed);
    }
    interleaved_.push(std::move(waiting));
  }
  interleaved_.close_stale(place);
  emit_closed(outlet);
}

void RecordMaker::take_printed(const Text& line, bool is_stderr, Outlet& outlet) {
  const InterleavedRecords::Place place{line.line, line.wrapper_time, now};
  const std::uint64_t writer = is_stderr ? 2 : 1;
  if (ascii::trim_front(line.text).empty()) return;
  if (!joins(writer, line.text, place) && !parser_.take_directive(line.text)) {
    interleaved_.push({.lines = std::string(line.text),
                       .writer = writer,
                       .first_line = line.line,
                       .wrapper_time = line.wrapper_time,
                       .trace = trace_started_by(line.text),
                       .is_open = true,
                       .last = place});
  }
  interleaved_.close_stale(place);
  emit_closed(outlet);
}

bool RecordMaker::joins(std::uint64_t writer, std::string_view line, const InterleavedRecords::Place& place) {
  const InterleavedRecords::Joined joined = interleaved_.join(writer, line, place);
  counts_.truncated += joined == InterleavedRecords::Joined::too_long ? 1 : 0;
  return joined != InterleavedRecords::Joined::no;
}

void RecordMaker::emit_closed(Outlet& outlet) {
  interleaved_.take_closed([&](std::string_view text, std::uint64_t line, Time wrapper_time) {
    emit({text, line, wrapper_time}, outlet);
  });
}

void RecordMaker::release(Outlet& outlet) {
  interleaved_.close_all();
  emit_closed(outlet);
}

}  // namespace oddline
