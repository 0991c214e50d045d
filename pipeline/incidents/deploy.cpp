#include "pipeline/incidents/deploy.h"

#include <fmt/core.h>

#include <algorithm>

#include "pipeline/text/hash.h"

namespace oddline {

std::string Deploy::id() const { return format_id(hash_text(stream, time.time_since_epoch().count())); }

std::string deploy_sentence(std::span<const Deploy> deploys, std::span<const std::string> streams, Time began,
                            Time last_seen) {
  const Deploy* nearest = nullptr;
  for (const Deploy& deploy : deploys) {
    if (deploy.time > (nearest != nullptr ? began : last_seen)) break;
    const auto concerns = [&](const std::string& stream) { return deploy.concerns(stream); };
    if (deploy.time >= began - Deploy::kAftermath && std::ranges::any_of(streams, concerns))
      nearest = &deploy;
  }
  if (nearest == nullptr) return "";
  return fmt::format("{}{} {} {}.", kDeploySentence, format_duration(abs(began - nearest->time)),
                     nearest->time <= began ? "after" : "before",
                     nearest->name.empty() ? "a deploy" : "the deploy of " + nearest->name);
}

}  // namespace oddline
