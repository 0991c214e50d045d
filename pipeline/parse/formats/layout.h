#pragma once

#include <string_view>
#include <vector>

#include "pipeline/parse/formats/formats.h"

namespace oddline::formats {

// The start of a line, described in a notation that is matched from left to right with no going back, which
// takes a fraction of a regular expression's time:
//
//   space      one or more blanks or newlines      <name>     a word, up to a blank or what comes next
//   ~          any number of blanks                <*name>    any text, up to what comes next
//   ,          a comma, a semicolon or a tab       <#name>    a number, or "-"
//   <time>     a time in any known spelling        <request>  a request line and its closing quote
//   <method>   an HTTP method                      <status>   an HTTP status, or a sign that there was none
//   <severity> a syslog severity's digit           <level>    a level; <LEVEL> is in capitals, <L> has one
//   <sign>     Redis's sign for a level                       letter, and <LEVL> and <levl> have four
//
// Anything else stands for itself. <host> and <program> go to the record, other named columns become fields,
// and the rest of the line is the message. A layout with a <status> is a request's, and ignores that rest.
class Layout {
 public:
  // The notation must outlive the layout.
  explicit Layout(std::string_view notation);

  // What a line's second byte, and the first of its second word, must be. NUL if the notation does not say.
  char second_byte() const;
  char second_word() const;

  Read read(Record& record, Context& context) const;

 private:
  enum class Kind {
    literal,
    blanks,
    any_blanks,
    comma,
    word,
    text,
    number,
    time,
    request,
    method,
    status,
    severity,
    sign,
    level
  };

  struct Step {
    Kind kind;
    std::string_view name;
    char character = ' ';  // A literal's own; for a word or text, that which ends it.
    Key key;
  };

  static Step column(std::string_view name);
  static bool take(const Step& step, Cursor& cursor, std::string_view& taken);

  std::vector<Step> steps_;
};

}  // namespace oddline::formats
