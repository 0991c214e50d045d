#pragma once

#include <string>
#include <string_view>

// A stream that is spread over machines has one pipeline for each partition of its input: "app@3".
namespace oddline {

inline std::string partition_name(const std::string& stream, int partition) {
  return stream + '@' + std::to_string(partition);
}

// "app" for "app@3" and for "app@3/cron". Empty for a stream that is not part of a partition.
inline std::string_view partitioned_stream(std::string_view name) {
  name = name.substr(0, name.find('/'));
  const std::size_t mark = name.find_last_not_of("0123456789");
  return mark < name.size() - 1 && name[mark] == '@' ? name.substr(0, mark) : std::string_view();
}

}  // namespace oddline
