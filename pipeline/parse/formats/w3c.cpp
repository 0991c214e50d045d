#include "pipeline/parse/formats/formats.h"

// The W3C extended format of IIS and CloudFront, whose "#Fields" line names the columns.
namespace oddline::formats {

bool w3c_directive(std::string_view line, Context& context) {
  constexpr std::string_view kFields = "#Fields: ";
  if (line.starts_with(kFields)) context.columns = ascii::trim(line.substr(kFields.size()));
  return line.starts_with(kFields) || line.starts_with("#Software: ") || line.starts_with("#Version: ") ||
         line.starts_with("#Date: ") || line.starts_with("#Start-Date: ");
}

Read w3c(Record& record, Context& context) {
  const auto take_column = [](Cursor& cursor) {
    const std::string_view column =
        cursor.skip('"') ? cursor.take_quoted() : cursor.take_until_any<' ', '\t'>();
    cursor.skip_blanks();
    return column;
  };
  Members& members = context.members;
  Cursor names(context.columns);
  Cursor values(record.message);
  while (!names.done() && !values.done()) {
    const std::string_view name = take_column(names);
    const std::string_view value = take_column(values);
    if (value != "-") members.add(name, value);
    // The format says seconds, with a fraction. IIS writes whole milliseconds.
    if (name == "time-taken")
      members.imply(ascii::has_any<'.'>(value) ? TimeUnit::seconds : TimeUnit::milliseconds);
  }
  if (!names.done() || !values.done() || !ascii::is_digit(record.message.front())) {
    members.take_back();
    return Read::no;
  }
  members.add("tz", "UTC");  // The format allows no other.
  context.has_lent = true;
  record.format = "W3C";
  record.message = {};
  members.settle(record, context.times);
  return Read::all;
}

}  // namespace oddline::formats
