#include "pipeline/records/component.h"

#include "pipeline/text/cursor.h"
#include "pipeline/text/redaction.h"

namespace oddline {

std::string_view service_of_origin(std::string_view origin) {
  std::string_view name = origin.substr(origin.rfind('/') + 1);
  if (name.find(':') != std::string_view::npos) return "";
  name = Cursor(name).take_while([](char c) { return c != '.' && !ascii::is_digit(c); });
  while (name.ends_with('-') || name.ends_with('_')) name.remove_suffix(1);
  return name;
}

std::string_view program_of(const Record& record) {
  std::string_view program = record.program;
  if (program.starts_with('/')) program.remove_prefix(program.rfind('/') + 1);
  // A record with no host, or a dotted name, is likelier to give its logger, which is only a part of a
  // program.
  return !record.host.empty() && program.find('.') == std::string_view::npos ? program : "";
}

std::string component_of(const Record& record) {
  constexpr std::size_t kNameBytes = 64;
  const std::string_view program = program_of(record);
  return excerpt(program.empty() ? service_of_origin(record.origin) : program, kNameBytes);
}

}  // namespace oddline
