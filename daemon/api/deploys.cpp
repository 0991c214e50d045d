#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "daemon/api/handlers.h"
#include "daemon/api/lookup.h"
#include "daemon/api/report_json.h"
#include "daemon/engine/clock.h"
#include "pipeline/text/redaction.h"

namespace oddline::api {
namespace {

namespace json = boost::json;

constexpr std::size_t kDeployNameBytes = 100;
constexpr Duration kClockSkew = std::chrono::minutes(1);

void require_stored(bool is_stored) {
  if (!is_stored)
    throw Error(Code::unavailable,
                "the state cannot be written at the moment; the change is stored once it can be");
}

}  // namespace

Answer add_deploy(const Engine& engine, const Parameters& parameters) {
  const Deploy deploy{.time = parameters.time("at").value_or(wall_time()),
                      .name = excerpt(parameters.text("name"), kDeployNameBytes),
                      .stream = parameters.text("stream")};
  if (deploy.time > wall_time() + kClockSkew || deploy.time < Time{})
    throw Error(Code::bad_request, "at: expected a time between 1970 and now");
  if (!deploy.stream.empty() && !engine.streams().is_partitioned(deploy.stream))
    use_streams(engine, deploy.stream, [](Stream&) {});
  require_writable(engine);
  require_stored(engine.add_deploy(deploy));
  return {{"deploy", to_json(deploy)}};
}

Answer remove_deploy(const Engine& engine, const Parameters& parameters) {
  const std::vector<Deploy> deploys = engine.deploys();
  const auto deploy = std::ranges::find(deploys, parameters.id(), &Deploy::id);
  if (deploy == deploys.end())
    throw Error(Code::not_found, fmt::format("there is no deploy {:?}", parameters.id()));
  require_writable(engine);
  require_stored(engine.remove_deploy(*deploy));
  return {{"deploy", to_json(*deploy)}};
}

Answer list_deploys(const Engine& engine, const Parameters&) {
  const std::vector<Deploy> deploys = engine.deploys();
  Answer out;
  json::array& list = out["deploys"].emplace_array();
  for (const Deploy& deploy : deploys | std::views::reverse) list.emplace_back(to_json(deploy));
  return out;
}

}  // namespace oddline::api
