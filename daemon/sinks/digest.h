#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/sinks/notice.h"
#include "daemon/sinks/sink.h"

namespace oddline {

// Sums up alerts that were over the budget. It keeps their ids and only the strongest few lines.
class Digest {
 public:
  void add(const QueuedAlert& alert);

  bool empty() const { return sequences_.empty(); }
  const std::vector<std::uint64_t>& sequences() const { return sequences_; }

  // Requires !empty(). It is critical if any of its incidents is.
  Notice notice(const std::string& id, const std::string& external_url) const;

 private:
  std::string overview() const;

  std::vector<std::uint64_t> sequences_;
  std::set<std::string> ids_;
  std::set<std::string> resolved_ids_;
  std::map<std::string, std::size_t> incidents_by_stream_;
  std::vector<Finding> strongest_;  // Each text starts with its stream's name.
  Incident whole_{.stream = "oddline"};
};

}  // namespace oddline
