#include "daemon/sources/past/record_block.h"

#include <algorithm>
#include <memory>

namespace oddline {

void RecordBlock::consume(const Record& record) {
  std::pmr::polymorphic_allocator<> allocator(&*copies_);
  const auto copy = [&](std::string_view text) {
    char* const bytes = allocator.allocate_object<char>(text.size());
    std::ranges::copy(text, bytes);
    return std::string_view(bytes, text.size());
  };
  Record& kept = records_.emplace_back(record);
  kept.text = copy(record.text);
  // Most views are of the text itself.
  const auto keep = [&](std::string_view& view) {
    const std::less_equal<> not_after;
    const bool is_inside =
        not_after(record.text.begin(), view.begin()) && not_after(view.end(), record.text.end());
    if (!view.empty())
      view = is_inside ? kept.text.substr(view.begin() - record.text.begin(), view.size()) : copy(view);
  };
  for (std::string_view* view :
       {&kept.message, &kept.host, &kept.program, &kept.unit, &kept.container, &kept.origin})
    keep(*view);
  const std::span fields(allocator.allocate_object<Field>(record.fields.size()), record.fields.size());
  std::ranges::uninitialized_copy(record.fields, fields);
  for (Field& field : fields) {
    keep(field.key);
    keep(field.text);
  }
  kept.fields = fields;
}

void RecordBlock::clear(std::size_t room) {
  copies_.reset();
  if (!records_.empty()) room_.resize(room);
  room_.empty() ? copies_.emplace() : copies_.emplace(room_.data(), room_.size());
  records_.clear();
}

}  // namespace oddline
