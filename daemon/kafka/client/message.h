#pragma once

#include <optional>
#include <string>

namespace oddline::kafka {

struct Message {
  std::string key;
  std::optional<std::string> value;  // Empty for a tombstone, which has compaction remove that key.
};

}  // namespace oddline::kafka
