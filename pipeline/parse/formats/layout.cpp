#include "pipeline/parse/formats/layout.h"

#include "pipeline/parse/levels.h"
#include "pipeline/parse/request.h"

namespace oddline::formats {
namespace {

bool in_number(char c) { return ascii::is_digit(c) || c == '.' || c == '-' || c == '+'; }
bool is_comma(char c) { return c == ',' || c == ';' || c == '\t'; }

// The name of a level's column is an example of its spelling.
bool is_spelled_like(std::string_view level, std::string_view example) {
  if (example == "level") return level.size() > 1;
  return (example == "LEVEL" ? level.size() > 1 : level.size() == example.size()) &&
         std::ranges::all_of(level, ascii::is_upper(example.front()) ? ascii::is_upper : ascii::is_lower);
}

}  // namespace

Layout::Step Layout::column(std::string_view name) {
  Kind kind = Kind::word;
  if (name.starts_with('#') || name.starts_with('*')) {
    kind = name.front() == '#' ? Kind::number : Kind::text;
    name.remove_prefix(1);
  }
  for (const auto& [special, its_kind] : {std::pair("time", Kind::time),
                                          {"request", Kind::request},
                                          {"method", Kind::method},
                                          {"status", Kind::status},
                                          {"severity", Kind::severity},
                                          {"sign", Kind::sign},
                                          {"level", Kind::level},
                                          {"LEVEL", Kind::level},
                                          {"LEVL", Kind::level},
                                          {"levl", Kind::level},
                                          {"L", Kind::level}}) {
    if (name == special) kind = its_kind;
  }
  return {.kind = kind, .name = name, .key = look_up_key(name)};
}

Layout::Layout(std::string_view notation) {
  for (Cursor cursor(notation); !cursor.done(); cursor.advance(1)) {
    const char c = cursor.peek();
    if (cursor.skip('<')) {
      Step& step = steps_.emplace_back(column(cursor.take_until('>')));
      step.character = cursor.peek(cursor.peek(1) == '~' ? 2 : 1);
    } else if (c == ' ' || c == '~') {
      steps_.push_back({c == ' ' ? Kind::blanks : Kind::any_blanks});
    } else {
      steps_.push_back({c == ',' ? Kind::comma : Kind::literal, {}, c});
    }
  }
}

[[gnu::always_inline]] inline bool Layout::take(const Step& step, Cursor& cursor, std::string_view& taken) {
  const char end = step.character;
  switch (step.kind) {
    case Kind::literal:
      return cursor.skip(end);
    case Kind::blanks:
      return !cursor.take_while([](char c) { return ascii::is_blank(c) || c == '\n'; }).empty();
    case Kind::any_blanks:
      cursor.skip_blanks();
      return true;
    case Kind::comma:
      if (!is_comma(cursor.peek())) return false;
      cursor.advance(1);
      return true;
    case Kind::word:
      taken = end == ' ' ? cursor.take_until_any<' ', '\t', '\n'>() : cursor.take_while([end](char c) {
        return c != end && static_cast<unsigned char>(c) > ' ';
      });
      return !taken.empty();
    case Kind::text:
      taken = end == ',' ? cursor.take_until_any<',', ';', '\t'>() : cursor.take_until(end);
      return taken.find('\n') == std::string_view::npos;
    case Kind::number:
      cursor.skip('+');  // As HAProxy marks what it logs before a request has ended.
      return !(taken = cursor.take_while(in_number)).empty();
    case Kind::request:
      taken = cursor.take_quoted();
      return true;
    case Kind::method:
      return is_http_method(taken = cursor.take_while(ascii::is_upper));
    case Kind::status:
      taken = cursor.take_while(in_number);
      return taken.size() == 3 || taken == "0" || taken == "-" || taken == "-1";
    case Kind::severity:
      taken = cursor.take_while(ascii::is_digit);
      return taken.size() == 1 && taken.front() < '8';
    case Kind::sign:
      return (taken = cursor.take_until_any<' ', '\n'>()).size() == 1;
    default:
      taken = cursor.take_while([](char c) { return ascii::is_letter(c) || ascii::is_beyond(c); });
      return is_spelled_like(taken, step.name);
  }
}

char Layout::second_byte() const {
  return steps_[0].kind == Kind::literal && steps_[1].kind == Kind::literal ? steps_[1].character : '\0';
}

char Layout::second_word() const {
  const bool is_said = steps_.size() > 2 && steps_[0].kind == Kind::word && steps_[1].kind == Kind::blanks &&
                       steps_[2].kind == Kind::literal;
  return is_said ? steps_[2].character : '\0';
}

Read Layout::read(Record& record, Context& context) const {
  // Most attempts fail within a few steps, so nothing is noted until one has got to the end.
  Level level = Level::unknown;
  std::optional<Time> time;
  const auto walk = [&](auto on_column) {
    Cursor cursor(record.message);
    for (const Step& step : steps_) {
      std::string_view taken;
      if (step.kind == Kind::time) {
        if (!cursor.skip('*')) cursor.skip('.');  // Cisco marks a clock that is not synchronised.
        const auto stamp = context.times.parse(cursor.rest(), record.arrival);
        if (!stamp) return std::optional<Cursor>();
        time = stamp->time;
        cursor.advance(stamp->length);
      } else if (!take(step, cursor, taken)) {
        return std::optional<Cursor>();
      } else if (!step.name.empty()) {
        on_column(step, taken);
      }
    }
    return std::optional(cursor);
  };
  std::string_view level_text;
  const auto rest = walk([&](const Step& step, std::string_view taken) {
    if (step.kind == Kind::level) level_text = taken;
  });
  if (!rest) return Read::no;
  if (!level_text.empty()) level = stated_level(level_text);
  if (!level_text.empty() && level == Level::unknown) return Read::no;

  Members& members = context.members;
  Request request;
  bool is_request = false;
  walk([&](const Step& step, std::string_view taken) {
    if (step.kind == Kind::severity) {
      level = level_numbered(taken.front() - '0');
    } else if (step.kind == Kind::sign) {
      level = taken == "#" ? Level::warning : taken == "*" ? Level::info : Level::debug;
    } else if (step.kind == Kind::request) {
      request.method = keep_request_line(taken, members);
    } else if (step.name == "host") {
      record.host = taken;
    } else if (step.name == "program" && record.program.empty()) {
      record.program = ascii::trim(taken);
    } else if (step.name == "program") {
      members.add(step.name, ascii::trim(taken));
      members.settle_as_minor();
    } else if (step.kind != Kind::level) {
      members.keep(step.name, taken, step.key);
      if (step.kind == Kind::method) request.method = taken;
      if (step.kind == Kind::status) Cursor(taken).number(3, 3, request.status);
      is_request |= step.kind == Kind::status;
    }
  });
  if (!record.time) record.time = time;
  if (level != Level::unknown) record.level = level;
  if (is_request) members.add_later_lines(rest->rest().substr(ascii::before(rest->rest(), '\n').size()));
  record.message = is_request ? request.message(members.scratch()) : rest->rest();
  return is_request ? Read::all : Read::header;
}

}  // namespace oddline::formats
