#include "pipeline/records/summary_line.h"

#include <fmt/core.h>

#include "pipeline/parse/request.h"
#include "pipeline/text/cursor.h"

namespace oddline {
namespace {

// The first line that is not blank, without minor fields.
std::string_view headline(std::string_view text) {
  Cursor cursor(text);
  cursor.take_while([](char c) { return ascii::is_blank(c) || c == '\n'; });
  return ascii::trim(cursor.take_until_any<'\n', kFieldsMark>());
}

}  // namespace

std::string title_of(const Record& record) {
  std::string_view said = headline(record.message);
  const std::optional<Request> request = find_request(record.fields);
  if (!request) return std::string(said.empty() ? headline(record.text) : said);
  std::string title;
  if (const std::string scored = request->message(title); said.starts_with(scored))
    said = ascii::trim(said.substr(scored.size()));
  title.clear();
  // A query string is long, and may hold what should not be passed on.
  const std::string_view path = ascii::before(headline(request->path), '?');
  for (const std::string_view part : {request->method, path}) {
    if (!part.empty()) title.append(part).append(1, ' ');
  }
  return fmt::format("{}{}{}{}", title, request->status, said.empty() ? "" : " ", said);
}

}  // namespace oddline
