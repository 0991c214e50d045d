#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "pipeline/parse/holes.h"

namespace oddline {

// A radix tree of lines with holes in them. One pass over a line finds the one that it fits, and what fills
// its holes.
class LineTree {
 public:
  static constexpr std::size_t kMostHoles = 64;
  static constexpr std::uint32_t kNone = UINT32_MAX;

  struct Filling {
    const char* begin;
    std::size_t size;

    std::string_view text() const { return {begin, size}; }
  };
  using Fillings = std::array<Filling, kMostHoles>;

  // The text that a hole of `line` covers, or nothing if that is not of the hole's kind.
  static std::string_view extent_of(const Hole& hole, std::string_view line);

  // The holes are in order, and each has its extent. Returns about how many bytes the tree grew by.
  std::size_t add(std::string_view line, std::span<const Hole> holes, std::uint32_t value);

  // The value of a line that `line` fits, or kNone.
  std::uint32_t find(std::string_view line, Fillings& fillings) const {
    return root_.children.empty() ? kNone
                                  : find(&root_, line.data(), line.data() + line.size(), fillings.data());
  }

 private:
  // What a hole accepts.
  struct Test {
    Hole::Kind kind = Hole::Kind::none;
    bool has_spaces = false;      // It may have.
    std::uint8_t count = 0;       // Of the dots in numerals, or the bytes in a time.
    std::uint8_t mark_place = 0;  // A time's spelling is told by its first byte that is no digit.
    char mark = 0;

    Test() = default;
    Test(const Hole& hole, std::string_view line);
    // The length of the hole at the start of `rest`, or zero.
    std::size_t measure(std::string_view rest) const;
    bool operator==(const Test&) const = default;
  };

  // Perhaps a hole, and then fixed text.
  struct Node {
    Test hole;
    std::uint32_t value = kNone;
    std::string text;
    std::vector<Node> children;  // Those that start with text come first.
  };

  static std::uint32_t find(const Node* node, const char* at, const char* end, Filling* filling);
  static Node& descend(Node& parent, const Test& hole, std::string_view text, std::size_t& bytes);

  Node root_;
};

}  // namespace oddline
