#include <simdjson.h>

#include "pipeline/parse/formats/formats.h"
#include "pipeline/parse/formats/python_repr.h"
#include "pipeline/text/byte_kernels.h"
#include "pipeline/text/cleaning.h"
#include "pipeline/text/lexicon.h"
#include "pipeline/text/numbers.h"

namespace oddline::formats {
namespace {

using Type = simdjson::dom::element_type;

constexpr int kDeepestWord = 4;
constexpr int kDeepestMember = 32;
constexpr std::size_t kLongestKeyPart = 48;
constexpr std::size_t kLongestKeyPrefix = 160;

// Adds each scalar in a JSON value as a member.
class Flattener {
 public:
  Flattener(Members& members, std::string_view source)
      : members_(members), source_(members.holes.are_wanted() ? source : "") {}

  void add_members(simdjson::dom::object object, std::string_view prefix, int depth, bool in_array) {
    prefix = cut_text(prefix, depth == 2 ? kLongestKeyPart : kLongestKeyPrefix);
    for (const auto [name, value] : object) {
      if (++seen_ > Members::kMost) return;
      std::string_view key = in_source(name);
      if (depth > 1)
        key = members_.scratch().append(prefix).append(1, '.').append(cut_text(name, kLongestKeyPart));
      add(key, value, depth, in_array);
    }
  }

 private:
  void add(std::string_view key, simdjson::dom::element value, int depth, bool in_array) {
    const bool is_detail = in_array || depth > kDeepestWord;
    switch (value.type()) {
      case Type::STRING:
        return members_.add(key, in_source(value.get_string().value_unsafe()), is_detail);
      case Type::BOOL:
        return members_.add(key, value.get_bool().value_unsafe() ? "true" : "false", is_detail);
      case Type::OBJECT:
        if (depth < kDeepestMember)
          return add_members(value.get_object().value_unsafe(), key, depth + 1, in_array);
        break;
      case Type::ARRAY:
        if (depth < kDeepestMember) return add_elements(key, value.get_array().value_unsafe(), depth + 1);
        break;
      case Type::NULL_VALUE:
        return;
      default:
        return members_.add(
            key, value.get_double().value_unsafe(), place_of_number(),
            value.is_uint64() ? remainder_of(value.get_uint64().value_unsafe()) : std::int16_t{0});
    }
    source_ = Cursor("");
  }

  void add_elements(std::string_view key, simdjson::dom::array array, int depth) {
    if (key != "MESSAGE") {
      for (const simdjson::dom::element element : array) add(key, element, depth, true);
      return;
    }
    source_ = Cursor("");
    // The journal writes a message that is not plain text as an array of bytes.
    std::string& bytes = members_.scratch();
    for (const simdjson::dom::element number : array) {
      if (std::uint64_t byte = 0; number.get(byte) == simdjson::SUCCESS) bytes += static_cast<char>(byte);
    }
    members_.add(key, clean_text(bytes, members_.scratch()).text);
  }

  // simdjson keeps no places, but gives strings and numbers in the order of the text.
  std::string_view in_source(std::string_view copy) {
    if (source_.done()) return copy;
    source_.take_until('"');
    source_.skip('"');
    const std::string_view original = source_.take_quoted();
    return original == copy ? original : copy;
  }

  std::string_view place_of_number() {
    if (source_.done()) return {};
    source_.take_while([](char c) { return !ascii::is_digit(c) && c != '-'; });
    return source_.take_until_any<',', '}', ']'>().substr(0, 0);
  }

  Members& members_;
  Cursor source_;  // What is left of the text, if holes are wanted and no part was skipped.
  std::size_t seen_ = 0;
};

// Adds the members of an object, or returns false if the text is none.
bool add_object(std::string_view text, Context& context) {
  auto& parser = context.json.at(context.layer);
  if (!parser) parser = std::make_unique<simdjson::dom::parser>();
  simdjson::dom::object object;
  if (parser->parse(text.data(), text.size()).get(object) != simdjson::SUCCESS) return false;
  Flattener(context.members, text).add_members(object, {}, 1, false);
  context.has_lent = true;
  return true;
}

}  // namespace

Context::Context(const ReaderSettings& settings)
    : times(settings.timezone, settings.date_order), custom(compile_custom(settings.format)) {}
Context::~Context() = default;

Read json(Record& record, Context& context) {
  std::string_view text = record.message;
  if (text.starts_with("@cee:")) text = ascii::trim_front(text.substr(5));
  if (!text.starts_with('{')) return Read::no;
  const bool is_python = text.starts_with("{'");
  const auto parses = [&](std::string_view part) {
    if (is_python) part = context.members.scratch() = json_of_python_repr(part);
    if (part.ends_with(',') || part.ends_with(']')) part.remove_suffix(1);  // It is an element of an array.
    return add_object(part, context);
  };
  if (!parses(text)) {
    const std::string_view first_line = ascii::before(text, '\n');
    if (first_line.size() == text.size() || !parses(first_line)) return Read::no;
    context.members.add_later_lines(text.substr(first_line.size()));
  }
  record.format = is_python ? "Python dict" : "JSON";
  record.message = {};
  context.members.holes.allow_plan();
  if (!context.members.settle(record, context.times)) return Read::all;
  // Escapes can hide colour codes.
  if (kByteKernels.plain_prefix_length(record.message) < record.message.size() ||
      record.message.find('#') != std::string_view::npos)
    record.message = clean_text(record.message, context.members.scratch()).text;
  return Read::envelope;
}

// Between tabs: a level, perhaps a logger and a caller, the message, and its members as JSON. Caddy and many
// Kubernetes controllers write this.
Read zap_console(Record& record, Context& context) {
  const std::string_view line = ascii::before(record.message, '\n');
  const std::size_t object = line.find("\t{\"");
  if (object == std::string_view::npos) return Read::no;
  Cursor columns(line.substr(0, object));
  const Level level = level_named(columns.take_until('\t'));
  if (level == Level::unknown || !columns.skip('\t') || !add_object(line.substr(object + 1), context))
    return Read::no;
  context.members.add_later_lines(record.message.substr(line.size()));
  for (record.message = columns.take_until('\t'); columns.skip('\t');
       record.message = columns.take_until('\t')) {
    if (record.program.empty() && !ascii::has_any<':', ' '>(record.message)) record.program = record.message;
  }
  record.format = "zap console";
  context.members.settle(record, context.times);
  record.level = level;
  return Read::all;
}

}  // namespace oddline::formats
