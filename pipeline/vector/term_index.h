#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include <boost/unordered/unordered_flat_map.hpp>

namespace oddline {

// Numbers distinct strings from 0, in the order in which they are added.
class TermIndex {
 public:
  TermIndex() = default;
  TermIndex(TermIndex&&) noexcept = default;
  TermIndex& operator=(TermIndex&&) noexcept = default;

  void reserve(std::size_t terms) { numbers_.reserve(terms); }

  // The term's number, which is size() - 1 afterwards if it was new.
  std::uint32_t add(std::string_view term) {
    if (const auto known = find(term)) return *known;
    const auto number = static_cast<std::uint32_t>(terms_.size());
    numbers_.emplace(terms_.emplace_back(term), number);
    return number;
  }

  std::optional<std::uint32_t> find(std::string_view term) const {
    const auto found = numbers_.find(term);
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }

  const std::string& operator[](std::size_t number) const { return terms_[number]; }
  std::size_t size() const { return terms_.size(); }
  auto begin() const { return terms_.begin(); }
  auto end() const { return terms_.end(); }

 private:
  std::deque<std::string> terms_;  // A deque never moves its strings, so the keys can view them.
  boost::unordered_flat_map<std::string_view, std::uint32_t, std::hash<std::string_view>> numbers_;
};

}  // namespace oddline
