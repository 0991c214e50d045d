#include "pipeline/parse/formats/formats.h"

// What `wevtutil` exports. Event Viewer's CSV is a row in layouts.cpp.
namespace oddline::formats {
namespace {

std::string_view without_entities(std::string_view text, Members& members) {
  if (text.find('&') == std::string_view::npos) return text;
  std::string& plain = members.scratch();
  for (Cursor cursor(text); !cursor.done();) {
    plain += cursor.take_until('&');
    const std::size_t size = plain.size();
    for (const auto& [entity, meaning] : {std::pair("&lt;", '<'),
                                          {"&gt;", '>'},
                                          {"&quot;", '"'},
                                          {"&apos;", '\''},
                                          {"&#13;&#10;", '\n'},
                                          {"&#10;", '\n'},
                                          {"&amp;", '&'}}) {
      if (plain.size() == size && cursor.skip(entity)) plain += meaning;
    }
    if (plain.size() == size && cursor.skip('&')) plain += '&';
  }
  return plain;
}

std::string_view attribute(std::string_view tag, std::string_view name_and_equals) {
  const std::size_t at = tag.find(name_and_equals);
  if (at == std::string_view::npos) return {};
  Cursor cursor(tag.substr(at + name_and_equals.size()));
  cursor.advance(1);
  return cursor.take_until_any<'"', '\''>();
}

void add_element(std::string_view tag, std::string_view text, Members& members) {
  const std::string_view name = ascii::before(tag, ' ');
  if (name == "Provider") return members.add("ProviderName", attribute(tag, " Name="));
  if (name == "TimeCreated") return members.add(name, attribute(tag, " SystemTime="));
  if (text.empty() || text.front() == '\n' || name.starts_with('/') || name.ends_with('/')) return;
  const std::string_view data_name = name == "Data" ? attribute(tag, " Name=") : "";
  members.add(data_name.empty() ? name : members.scratch().append("Data.").append(data_name),
              without_entities(text, members));
}

Read finish(Record& record, Context& context) {
  record.format = "Windows events";
  context.members.settle(record, context.times);
  return Read::all;
}

}  // namespace

// An event cut at the size limit is still read, as it would not be by a parser of whole documents.
Read windows_event_xml(Record& record, Context& context) {
  Cursor cursor(record.message);
  if (!cursor.rest().starts_with("<Event xmlns=") && !cursor.rest().starts_with("<Event><System>"))
    return Read::no;
  for (int tags = 0; tags < 1000 && cursor.skip('<'); ++tags) {
    const std::string_view tag = cursor.take_until('>');
    cursor.skip('>');
    add_element(tag, cursor.take_until('<'), context.members);
  }
  record.message = {};
  return finish(record, context);
}

// "Event[7]:", then indented lines such as "Level: Error", and last the description.
Read windows_event_text(Record& record, Context& context) {
  Cursor cursor(record.message);
  if (!cursor.skip("Event[") || cursor.take_while(ascii::is_digit).empty() || !cursor.skip(']'))
    return Read::no;
  cursor.skip(':');
  if (!cursor.skip('\n')) return Read::no;
  for (cursor.skip_blanks(); !cursor.done() && !cursor.skip("Description:"); cursor.skip_blanks()) {
    Cursor line(cursor.take_until('\n'));
    cursor.skip('\n');
    const std::string_view key = line.take_until(':');
    line.skip(':');
    const std::string_view value = ascii::trim(line.rest());
    if (value != "N/A") context.members.add(key == "Source" ? "ProviderName" : key, value, true);
  }
  cursor.take_while([](char c) { return ascii::is_blank(c) || c == '\n'; });
  record.message = cursor.rest();
  return finish(record, context);
}

}  // namespace oddline::formats
