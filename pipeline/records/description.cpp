#include "pipeline/records/description.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "pipeline/parse/header_members.h"
#include "pipeline/records/summary_line.h"
#include "pipeline/text/ids.h"
#include "pipeline/text/printable.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

std::string redacted(std::string text) {
  redact(text);
  return text;
}

// A secret or an id is recognised by its key or by its place in the text, and a key may hold a secret.
std::pair<std::string, std::string> describe(const Field& field, std::string_view text,
                                             std::string_view shown_text) {
  const std::string key(field.key);
  constexpr std::array<std::string_view, 5> kUnits = {"", "s", "ms", "µs", "ns"};
  std::string value = std::isnan(field.number) ? std::string(field.text) : fmt::to_string(field.number);
  if (number_in(field)) value += kUnits.at(static_cast<std::size_t>(field.unit));
  if (names_a_secret(key)) return {redacted(key), std::string(kRedacted)};
  const std::string label = announces_an_id(key) ? "id=" : "";
  const std::string shown = redacted(label + value).substr(label.size());
  const bool is_hidden_in_text =
      text.find(shown) != std::string_view::npos && shown_text.find(shown) == std::string_view::npos;
  return {redacted(key), is_hidden_in_text ? std::string(kRedacted) : shown};
}

}  // namespace

Description::Description(const Record& record, Level level) : line(record.line), format(record.format) {
  const auto add = [&](const char* name, std::string_view value) {
    if (!value.empty()) parts.emplace_back(name, redacted(std::string(value)));
  };
  add("time", record.time ? format_time(*record.time) : "");
  add("level", name_of(level));
  add("host", record.host);
  add("program", record.program);
  add("unit", record.unit);
  add("container", record.container);
  add("title", title_of(record));
  std::string scored(record.message);
  if (const std::size_t mark = scored.find(kFieldsMark); mark != std::string::npos)
    scored.replace(mark, 1, " |");
  add("scored", scored);
  const std::string shown_text = redacted(std::string(record.text));
  for (const Field& field : record.fields) fields.push_back(describe(field, record.text, shown_text));
}

std::string Description::text() const {
  std::string text = fmt::format("line {}: {}\n", line, format);
  for (const auto& [name, value] : parts) text += fmt::format("  {:<10}{}\n", name, printable(value));
  if (fields.empty()) return text;
  text += "  fields   ";
  for (const auto& [key, value] : fields) {
    const std::string_view quote = value.find(' ') == std::string::npos ? "" : "\"";
    text += printable(fmt::format(" {}={}{}{}", key, quote, value, quote));
  }
  return text + '\n';
}

}  // namespace oddline
