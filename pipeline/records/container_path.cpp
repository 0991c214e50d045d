#include "pipeline/records/container_path.h"

#include <re2/re2.h>

namespace oddline {
namespace {

// A pod's name ends in a StatefulSet's ordinal, or in five random characters, which may follow a ReplicaSet's
// hash or a CronJob's time. Kubernetes leaves vowels out of what it generates, so that it spells no word. A
// name that would be too long is cut before the random characters, anywhere in or before the hash.
std::string workload_of(std::string pod) {
  static const RE2 generated(
      R"((?:(?:-[bcdfghj-np-tv-xz24-9]{6,10}|-\d{8,})?-[bcdfghj-np-tv-xz24-9]{5}|-\d+)$)");
  static const RE2 cut(R"((?:-[bcdfghj-np-tv-xz24-9]{1,10}|-\d+)?-?[bcdfghj-np-tv-xz24-9]{5}$)");
  constexpr std::size_t kLongestName = 63;
  if (pod.size() != kLongestName || !RE2::Replace(&pod, cut, "")) RE2::Replace(&pod, generated, "");
  return pod;
}

}  // namespace

std::string container_of_path(std::string_view path) {
  if (path.find(".log") == std::string_view::npos) return {};
  static const RE2 link(R"((?:^|/)([^/_]+)_([^/_]+)_([^/_]+)-[0-9a-f]{64}\.log[^/]*$)");
  static const RE2 pod_folder(R"((?:^|/)([^/_]+)_([^/_]+)_[0-9a-f-]{32,36}/([^/]+)/\d+\.log[^/]*$)");
  static const RE2 docker(R"((?:^|/)([0-9a-f]{12})[0-9a-f]{52}-json\.log[^/]*$)");
  std::string space;
  std::string pod;
  std::string container;
  if (RE2::PartialMatch(path, link, &pod, &space, &container) ||
      RE2::PartialMatch(path, pod_folder, &space, &pod, &container))
    return space + '/' + workload_of(pod) + '/' + container;
  RE2::PartialMatch(path, docker, &container);
  return container;
}

}  // namespace oddline
