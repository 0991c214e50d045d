#include "pipeline/watches/route.h"

#include <algorithm>

#include "pipeline/parse/request.h"
#include "pipeline/text/ascii.h"

namespace oddline {
namespace {

using Column = Field::Role;

constexpr std::size_t kRouteSegments = 3;
constexpr std::size_t kRouteBytes = 60;

}  // namespace

void route_of(std::span<const Variable> variables, std::string& route) {
  route.clear();
  const auto path = std::ranges::find(variables, Column::path, &Variable::role);
  if (path == variables.end() || !path_of(path->text).starts_with('/')) return;
  if (const auto method = std::ranges::find(variables, Column::method, &Variable::role);
      method != variables.end())
    route.append(method->text.substr(0, 8)) += ' ';
  std::string_view rest = ascii::before(path_of(path->text), '?');
  for (std::size_t i = 0; i < kRouteSegments && !rest.empty(); ++i) {
    const std::string_view segment = ascii::before(rest.substr(1), '/');
    rest.remove_prefix(segment.size() + 1);
    const bool is_version = segment.size() == 2 && segment.front() == 'v';
    const bool varies =
        segment.size() > kRouteBytes / 2 || (!is_version && std::ranges::any_of(segment, ascii::is_digit));
    route.append(1, '/').append(varies ? "*" : segment);
  }
}

}  // namespace oddline
