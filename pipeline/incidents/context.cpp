#include "pipeline/incidents/context.h"

#include "pipeline/text/redaction.h"

namespace oddline {

std::vector<std::string> RecentRecords::excerpts(std::size_t most) const {
  std::vector<std::string> texts;
  for (std::size_t i = added_ - std::min(added_, most); i < added_; ++i) {
    const Slot& slot = slots_[i % slots_.size()];
    texts.push_back(excerpt({slot.bytes.data(), slot.size}, kContextBytes));
  }
  return texts;
}

}  // namespace oddline
