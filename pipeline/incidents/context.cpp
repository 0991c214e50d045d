#include "pipeline/incidents/context.h"

#include "pipeline/text/redaction.h"

namespace oddline {

void RecentRecords::own() {
  for (owned_ = std::max(owned_, added_ - std::min(added_, kContextLines)); owned_ < added_; ++owned_) {
    std::string_view& text = texts_[owned_ % kSlots];
    auto& copy = copies_[owned_ % kSlots];
    text = {copy.data(), text.copy(copy.data(), copy.size())};
  }
}

std::vector<std::string> RecentRecords::excerpts(std::size_t most) const {
  std::vector<std::string> texts;
  for (std::size_t i = added_ - std::min(added_, most); i < added_; ++i) {
    texts.push_back(excerpt(texts_[i % kSlots].substr(0, kContextBytes + 4), kContextBytes));
  }
  return texts;
}

}  // namespace oddline
