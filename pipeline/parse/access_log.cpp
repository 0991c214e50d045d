#include "pipeline/parse/access_log.h"

#include <array>

#include "pipeline/parse/cursor.h"

namespace oddline {
namespace {

constexpr std::size_t kLongestClientPart = 160;

// Scanners send arbitrary bytes where the method should be.
std::string_view known_method(std::string_view request) {
  constexpr std::array<std::string_view, 9> kMethods = {"GET",   "POST",    "HEAD",    "PUT",  "DELETE",
                                                        "PATCH", "OPTIONS", "CONNECT", "TRACE"};
  const std::string_view method = ascii::before(request, ' ');
  return std::find(kMethods.begin(), kMethods.end(), method) != kMethods.end() ? method : "-";
}

}  // namespace

bool parse_access_log(Record& record, TimestampParser& times, std::string& scratch) {
  const std::size_t bracket = record.message.substr(0, kLongestClientPart).find('[');
  if (bracket == std::string_view::npos) return false;
  Cursor cursor(record.message.substr(bracket + 1));
  if (cursor.peek(2) != '/' || cursor.peek(6) != '/') return false;
  const auto stamp = times.parse(cursor.rest(), record.arrival);
  if (!stamp) return false;
  cursor.advance(stamp->length);
  if (!cursor.skip("] \"")) return false;
  const std::string_view request = cursor.take_quoted();
  if (!cursor.skip(' ')) return false;
  const std::string_view status = cursor.take_while(ascii::is_digit);
  if (status.size() != 3) return false;
  if (!record.time) record.time = stamp->time;
  record.message = scratch.assign("method=").append(known_method(request)).append(" status=").append(status);
  return true;
}

}  // namespace oddline
