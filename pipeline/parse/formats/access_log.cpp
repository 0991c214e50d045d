#include "pipeline/parse/formats/formats.h"
#include "pipeline/parse/request.h"
#include "pipeline/text/chunks.h"
#include "pipeline/text/lexicon.h"

// Any line that has a request among columns: the common and combined formats, and whatever a site or
// a server has made of them.
namespace oddline::formats {
namespace {

using Role = Field::Role;

constexpr std::size_t kLongestClientPart = 400;
constexpr int kMostColumnsBeforeRequest = 6;
constexpr int kMostWords = 3;  // Such as a user's name, a scheme, or "Internal Server Error".

bool is_separator(char c) { return ascii::is_blank(c) || c == '|' || c == ',' || c == ';'; }

// The next column, without the quotes or brackets around it.
std::string_view take_column(Cursor& cursor, bool& is_enclosed) {
  cursor.take_while(is_separator);
  is_enclosed = true;
  if (cursor.skip('"')) return cursor.take_quoted();
  if (cursor.skip('[')) {
    const std::string_view inside = cursor.take_until(']');
    cursor.skip(']');
    return inside;
  }
  is_enclosed = false;
  return cursor.take_until_any<' ', '\t', '|', ',', ';'>();
}

// 443 is a port.
bool is_status(std::string_view column) {
  return column.size() == 3 && std::ranges::all_of(column, ascii::is_digit) && column >= "100" &&
         column < "600" && column != "443";
}

// What the columns on one side of the request show.
struct Survey {
  std::string_view status;
  bool has_size = false;  // Or nothing, after the status. A process id has words after it.
  int words = 0;
  bool tells_of_failure = false;
};

Survey survey(std::string_view columns) {
  Survey found;
  bool follows_status = false;
  bool is_enclosed = false;
  for (Cursor cursor(columns); !cursor.done();) {
    std::string_view column = take_column(cursor, is_enclosed);
    if (column.starts_with("status=")) column.remove_prefix(7);
    if (column.ends_with(':')) column.remove_suffix(1);
    if (std::exchange(follows_status, false))
      found.has_size =
          column.empty() || column == "-" || std::ranges::any_of(column.substr(0, 2), ascii::is_digit);
    if (found.status.empty() && is_status(column)) {
      found.status = column;
      follows_status = true;
    }
    if (column.size() < 2 || !std::ranges::all_of(column, ascii::is_letter)) continue;
    found.words += is_enclosed ? 0 : 1;
    found.tells_of_failure = found.tells_of_failure || !failure_part(column).empty();
  }
  found.has_size = found.has_size || follows_status;
  return found;
}

bool is_number(std::string_view text) {
  return !text.empty() && ascii::is_digit(text.front()) &&
         std::ranges::all_of(text, [](char c) { return ascii::is_digit(c) || c == '.'; });
}

// Traefik's "http://10.0.0.2:80", or nginx's 10.0.0.2:80, which unlike a forwarded client's is in no quotes.
bool is_server_address(std::string_view column, bool is_enclosed) {
  Cursor cursor(column);
  if (cursor.skip("http://") || cursor.skip("https://") || cursor.skip("h2c://"))
    return cursor.rest().find('/') >= cursor.rest().size() - 1;
  return !is_enclosed && is_number(cursor.take_until(':')) && cursor.skip(':') && is_number(cursor.rest()) &&
         std::ranges::count(column, '.') == 3;
}

// Returns false if the column is no duration.
bool keep_bare_duration(std::string_view column, bool is_last, Members& members) {
  const bool in_ms = column.ends_with("ms");
  if (in_ms) column.remove_suffix(2);
  if (!is_number(column)) return false;
  const auto dots = std::ranges::count(column, '.');
  // A whole number before other columns is more often a size or a count.
  if (!in_ms && dots != 1 && (dots != 0 || !is_last)) return false;
  const std::string_view name = in_ms ? "duration_ms" : dots == 1 ? "duration_s" : "duration";
  members.keep(name, column, look_up_key(name));
  return true;
}

void add_hole_of_column(std::string_view column, bool is_clients, bool is_all_found, Holes& holes) {
  const std::string_view numerals = column.substr(0, column.size() - (column.ends_with("ms") ? 2 : 0));
  if (is_number(numerals)) return holes.add(Hole::Kind::numerals, numerals);
  if (is_clients && column.data()[-1] == '"') return holes.add(Hole::Kind::wording, column);
  if (is_all_found) holes.add(Hole::Kind::alphanumeric, column);
}

// Pairs, and bare columns of which one is mostly a duration and one may be the upstream.
void keep_added_columns(Cursor cursor, Members& members) {
  constexpr int kColumnsOfClient = 2;  // The referrer and the user agent.
  bool has_duration = false;
  bool has_upstream = false;
  bool is_enclosed = false;
  int enclosed = 0;
  for (cursor.take_while(is_separator); !cursor.done(); cursor.take_while(is_separator)) {
    std::string_view key;
    std::string_view value;
    if (take_pair(cursor, key, value)) {
      const Key known = look_up_key(key);
      has_duration |= known.role == Role::duration;
      members.keep(key, value, known);
      if (known.meaning != Meaning::response_flags && known.meaning != Meaning::termination_state)
        members.holes.add(Hole::Kind::text, value);
      continue;
    }
    value = take_column(cursor, is_enclosed);
    const bool is_clients = is_enclosed && ++enclosed <= kColumnsOfClient;
    if (members.holes.are_wanted())
      add_hole_of_column(value, is_clients, has_duration && has_upstream, members.holes);
    if (!has_upstream && !is_clients && is_server_address(value, is_enclosed)) {
      has_upstream = true;
      members.keep("upstream", value, Role::upstream);
    } else if (!has_duration) {
      has_duration = keep_bare_duration(value, cursor.done(), members);
    }
  }
}

// A client names the server just before its request, and a server the client.
bool is_outgoing(std::string_view before) {
  before = ascii::trim(before);
  return before.substr(before.rfind(' ') + 1).find("://") != std::string_view::npos;
}

// What follows a status: mostly a size, and then whatever the site has added.
void keep_columns_after_status(std::string_view columns, Members& members) {
  Cursor rest(columns);
  rest.take_while(is_separator);
  Cursor ahead = rest;
  if (const std::string_view bytes = ahead.take_while(ascii::is_digit);
      !bytes.empty() && ahead.peek() != '.' && ahead.peek() != 'm') {
    members.keep("bytes", bytes, Role::size);
    members.holes.add(Hole::Kind::numerals, bytes);
    rest = ahead;
  }
  keep_added_columns(rest, members);
}

// The time of `client - user [17/May/2015:10:05:57 +0000] `, if that is how `before` ends.
std::optional<Time> common_log_time(std::string_view before, const Record& record, Context& context) {
  if (!before.ends_with("] ")) return std::nullopt;
  Cursor cursor(before);
  cursor.take_until_any<'['>();
  if (cursor.peek(3) != '/' || cursor.peek(7) != '/') return std::nullopt;
  cursor.advance(1);
  const auto stamp = context.times.parse(cursor.rest(), record.arrival);
  if (!stamp || stamp->length + 2 != cursor.rest().size()) return std::nullopt;
  context.members.holes.add(Hole::Kind::time, cursor.rest().substr(0, stamp->length));
  return stamp->time;
}

// The place of the quote that opens a request, from `quote` on.
std::size_t find_request_line(std::string_view line, std::size_t quote) {
  for (; quote < kLongestClientPart; quote = line.find('"', quote + 1)) {
    Cursor cursor(line.substr(quote + 1));
    if (is_http_method(cursor.take_while(ascii::is_upper)) && cursor.skip(' ')) return quote;
  }
  return std::string_view::npos;
}

// Apache's ssl_request_log has a protocol and a cipher before the request, and a size but no status after it.
// Its time leads the line, and has been taken off.
bool lacks_status(std::string_view before, std::string_view after) {
  after = ascii::trim(after);
  return (after == "-" || is_number(after)) && before.find('[') == std::string_view::npos &&
         (before.find(" TLSv") != std::string_view::npos || before.find(" SSLv") != std::string_view::npos);
}

Read request_without_status(Record& record, Members& members, std::string_view request,
                            std::string_view size) {
  const std::string_view method = keep_request_line(request, members);
  members.keep("bytes", ascii::trim(size), Role::size);
  members.add_later_lines(record.message.substr(ascii::before(record.message, '\n').size()));
  record.format = "access log";
  record.message = members.scratch().append("method=").append(method);
  return Read::all;
}

}  // namespace

std::string_view keep_request_line(std::string_view line, Members& members) {
  Cursor cursor(line);
  std::string_view method = cursor.take_until_any<' '>();
  if (!is_http_method(method)) method = {};
  cursor.skip(' ');
  members.keep("method", method, Role::method);
  const std::string_view path = cursor.done() ? "-" : cursor.take_until_any<' '>();
  members.keep("path", path, Role::path);
  if (!method.empty()) members.holes.add(Hole::Kind::text, path);
  return method;
}

Read access_log(Record& record, Context& context, std::size_t quote, bool is_first_choice) {
  if (quote >= kLongestClientPart) return Read::no;
  const std::string_view line = ascii::before(record.message, '\n');
  if (quote >= line.size()) return Read::no;
  const std::optional<Time> common_time = common_log_time(line.substr(0, quote), record, context);
  if (!common_time) quote = find_request_line(line, quote);
  if (quote == std::string_view::npos) return Read::no;
  const std::string_view before = line.substr(0, quote);
  if (!common_time && is_outgoing(before)) return Read::no;
  Cursor after(line.substr(quote + 1));
  const std::string_view request_line = after.take_quoted();

  std::string_view status;
  if (Cursor ahead = after; common_time && ahead.skip(' ')) status = ahead.take_while(ascii::is_digit);
  const bool is_common = status.size() == 3;
  if (!is_common) {
    const Survey left = survey(before);
    if (record.time && left.status.empty() && lacks_status(before, after.rest()))
      return request_without_status(record, context.members, request_line, after.rest());
    const Survey right = survey(after.rest());
    // A status that directly follows the request is certain. After one that precedes it comes a size.
    const bool follows = !right.status.empty() && right.status.data() - after.rest().data() <= 3;
    status = follows || !left.has_size ? right.status : left.status;
    if (status.empty() || left.tells_of_failure || left.words > kMostWords || right.words > kMostWords ||
        (right.tells_of_failure && status < "400"))
      return Read::no;
  }

  Members& members = context.members;
  const std::string_view client = Cursor(before).take_until_any<' '>();
  if (common_time) members.keep("client", client, Role::other);
  if (is_common && is_first_choice) {
    // No other format starts with an IPv4 address and goes on like this.
    if (std::ranges::count(client, '.') == 3) members.holes.add(Hole::Kind::numerals, client);
    members.holes.allow_plan();
  }
  Request request{.method = keep_request_line(request_line, members)};
  Cursor(status).number(3, 3, request.status);
  members.keep("status", status, Role::status);
  keep_columns_after_status(line.substr(status.data() + status.size() - line.data()), members);
  if (line.size() < record.message.size()) members.add_later_lines(record.message.substr(line.size()));
  if (!record.time) record.time = common_time;
  if (!record.time) find_inner_time(record, context);
  record.format = "access log";
  record.message = request.message(members.scratch());
  return Read::all;
}

// A method and a path that are columns of their own, with a status after them or else before. A word ahead of
// them makes the line prose, whose status the tokenizer finds.
Read request_columns(Record& record, Context& context) {
  if (record.message.find('/') == std::string_view::npos) return Read::no;
  Cursor cursor(record.message);
  bool is_enclosed = false;
  Request request;
  std::string_view status;
  for (int column = 0; !is_http_method(request.method = take_column(cursor, is_enclosed)); ++column) {
    const std::string_view taken = request.method;
    if (column == kMostColumnsBeforeRequest ||
        (!taken.empty() && std::ranges::all_of(taken, ascii::is_letter)))
      return Read::no;
    if (is_status(taken)) status = taken;
  }
  const std::string_view line = ascii::before(record.message, '\n');
  if (cursor.rest().data() >= line.end()) return Read::no;
  cursor = Cursor({cursor.rest().begin(), line.end()});
  const std::string_view path = take_column(cursor, is_enclosed);
  if (!path.starts_with('/') && !path.starts_with("http")) return Read::no;
  Cursor after = cursor;
  std::string_view next = take_column(after, is_enclosed);
  if (next.starts_with("HTTP/")) next = take_column(after, is_enclosed);
  if (is_status(next)) status = next;
  // What follows may be a user agent, or else the reason for a failure.
  const Survey right = survey(cursor.rest());
  if (status.empty() || right.tells_of_failure || (status != next && right.words > 0)) return Read::no;
  if (const std::string_view unit = take_column(cursor = after, is_enclosed); is_unit_word(unit))
    return Read::no;

  Members& members = context.members;
  Cursor(status).number(3, 3, request.status);
  members.keep("method", request.method, Role::method);
  members.keep("path", path, Role::path);
  members.keep("status", status, Role::status);
  keep_columns_after_status({status.end(), line.end()}, members);
  members.add_later_lines(record.message.substr(line.size()));
  if (!record.time) find_inner_time(record, context);
  record.format = "access log";
  record.message = request.message(members.scratch());
  return Read::all;
}

}  // namespace oddline::formats
