#include "pipeline/parse/line_tree.h"

#include <algorithm>
#include <utility>

#include "pipeline/text/cursor.h"
#include "pipeline/text/prefix.h"

namespace oddline {
namespace {

using Kind = Hole::Kind;

constexpr std::size_t kLongestNumerals = 15;  // An IPv4 address.
constexpr std::size_t kLongestTime = 64;

template <char kLowest>
constexpr auto ends_text =
    [](auto c) { return (c == '"') | (c == '\\') | ((c < kLowest) & ((c & 0x7F) == c)); };

std::size_t numerals_length(std::string_view text, std::size_t dots) {
  Cursor cursor(text);
  for (std::size_t group = 0; group <= dots; ++group) {
    if ((group != 0 && !cursor.skip('.')) || cursor.take_while(ascii::is_digit).empty()) return 0;
  }
  const std::size_t length = text.size() - cursor.rest().size();
  return length <= kLongestNumerals ? length : 0;
}

// Only the plain spellings, which are far too short to overflow.
std::size_t json_number_length(std::string_view text) {
  constexpr std::size_t kMostDigits = 19;
  Cursor cursor(text);
  const std::size_t most_digits = cursor.skip('-') ? kMostDigits - 1 : kMostDigits;
  const std::string_view whole = cursor.take_while(ascii::is_digit);
  if (whole.empty() || whole.size() > most_digits || (whole.size() > 1 && whole.front() == '0')) return 0;
  if (cursor.skip('.') && cursor.take_while(ascii::is_digit).size() - 1 >= 2 * kMostDigits) return 0;
  return text.size() - cursor.rest().size();
}

}  // namespace

LineTree::Test::Test(const Hole& hole, std::string_view line) : kind(hole.kind) {
  const std::string_view text = hole.text;
  if (kind == Kind::numerals) {
    count = static_cast<std::uint8_t>(std::ranges::count(text, '.'));
  } else if (kind == Kind::time && text.size() <= kLongestTime) {
    count = static_cast<std::uint8_t>(text.size());
    has_spaces = ascii::has_any<' '>(text);
    const std::size_t digits = Cursor(text).take_while(ascii::is_digit).size();
    if (digits < text.size() && !ascii::is_letter(text[digits])) {
      mark_place = static_cast<std::uint8_t>(digits);
      mark = text[digits];
    }
  } else if (kind == Kind::text || kind == Kind::wording || kind == Kind::message) {
    has_spaces = text.data() != line.data() && text.data()[-1] == '"' && text.end() != line.end() &&
                 *text.end() == '"';
  }
}

[[gnu::always_inline]] inline std::size_t LineTree::Test::measure(std::string_view rest) const {
  switch (kind) {
    case Kind::numerals:
      return numerals_length(rest, count);
    case Kind::json_number:
    case Kind::epoch:
      return json_number_length(rest);
    case Kind::time:
      if (!has_spaces && Cursor(rest).take_until_any<' '>().size() < count) return 0;
      return count != 0 && count <= rest.size() && (mark == 0 || rest[mark_place] == mark) ? count : 0;
    case Kind::alphanumeric:
      return Cursor(rest).take_word().size();
    default:
      break;
  }
  Cursor cursor(rest);
  const std::string_view text =
      has_spaces ? cursor.take_until_where(ends_text<' '>) : cursor.take_until_where(ends_text<'!'>);
  if (text.empty()) return 0;
  switch (kind) {
    case Kind::wording:
      return ascii::is_digit(text.front()) ? 0 : text.size();
    case Kind::identifier:
      if (std::ranges::none_of(text, ascii::is_digit)) return 0;
      [[fallthrough]];
    case Kind::token:
      return ascii::is_beyond(text.front()) ? 0 : text.size();
    case Kind::message:
      return has_spaces &&
                     Cursor(rest).take_until_any<'"', '#', '\xC2', '\xE2', '\xEF'>().size() == text.size()
                 ? text.size()
                 : 0;
    default:
      return text.size();
  }
}

std::string_view LineTree::extent_of(const Hole& hole, std::string_view line) {
  const std::less<> precedes;
  if (precedes(hole.text.data(), line.data()) || !precedes(hole.text.data(), line.data() + line.size()))
    return {};
  const std::string_view rest = line.substr(hole.text.data() - line.data());
  const std::size_t size = Test(hole, line).measure(rest);
  if (hole.kind != Kind::json_number && hole.kind != Kind::epoch)
    return size == hole.text.size() ? hole.text : "";
  return ascii::to_lower(Cursor(rest.substr(size)).peek()) == 'e' ? "" : rest.substr(0, size);
}

std::uint32_t LineTree::find(const Node* node, const char* at, const char* const end, Filling* filling) {
  for (;; node = &node->children.back()) {
    if (node->hole.kind != Kind::none) {
      const std::size_t size = node->hole.measure({at, end});
      if (size == 0) return kNone;
      *filling++ = {at, size};
      at += size;
    }
    if (!has_prefix({at, end}, node->text)) return kNone;
    at += node->text.size();
    if (at == end) return node->value;
    if (node->children.empty()) return kNone;
    for (const Node* child = node->children.data(); child != &node->children.back(); ++child) {
      if (child->hole.kind == Kind::none && child->text.front() != *at) continue;
      if (const std::uint32_t value = find(child, at, end, filling); value != kNone) return value;
    }
  }
}

// Returns the node at which that hole and text end, and makes it if need be.
LineTree::Node& LineTree::descend(Node& parent, const Test& hole, std::string_view text, std::size_t& bytes) {
  const bool has_hole = hole.kind != Kind::none;
  if (!has_hole && text.empty()) return parent;
  const auto child = std::ranges::find_if(parent.children, [&](const Node& node) {
    return node.hole == hole && (has_hole || node.text.front() == text.front());
  });
  if (child == parent.children.end()) {
    bytes += 2 * sizeof(Node) + text.size();
    return *parent.children.insert(has_hole ? parent.children.end() : parent.children.begin(),
                                   {.hole = hole, .text = std::string(text)});
  }
  const std::size_t shared = std::ranges::mismatch(text, child->text).in1 - text.begin();
  if (shared < child->text.size()) {
    bytes += 2 * sizeof(Node);
    Node tail{.value = std::exchange(child->value, kNone),
              .text = child->text.substr(shared),
              .children = std::exchange(child->children, {})};
    child->text.resize(shared);
    child->children.push_back(std::move(tail));
  }
  return descend(*child, {}, text.substr(shared), bytes);
}

std::size_t LineTree::add(std::string_view line, std::span<const Hole> holes, std::uint32_t value) {
  std::size_t bytes = 0;
  Node* node = &root_;
  Test test;
  const char* at = line.data();
  for (const Hole& hole : holes) {
    node = &descend(*node, test, {at, hole.text.begin()}, bytes);
    test = Test(hole, line);
    at = hole.text.data() + hole.text.size();
  }
  descend(*node, test, {at, line.data() + line.size()}, bytes).value = value;
  return bytes;
}

}  // namespace oddline
