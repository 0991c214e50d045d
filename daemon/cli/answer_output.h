#pragma once

#include <boost/json/value.hpp>
#include <string>
#include <vector>

#include "daemon/cli/daemon_commands.h"

// What the commands that ask the daemon share in reading their argument and printing its answer.
namespace oddline {

// The argument, or for "-" what standard input holds.
std::string line_from(const std::string& argument);
// Whether an argument is an incident's id or the start of one.
bool looks_like_id(const std::string& argument);

// The start of a long text: a stack trace must not bury the rest of a table.
std::string abridged(const std::string& text);
// A mark's verdict, or for a mute, its end.
std::string standing_of(const boost::json::value& mark);

// Prints the answer as it is if --json was given, and says whether it did.
bool print_if_json(const Question& question, const boost::json::value& answer);

struct Column {
  enum class Form { text, count, decimal, time };
  std::string heading;
  std::string member;
  Form form = Form::text;
};

// One row per object, safe for a terminal. A column that is empty throughout is left out.
void print_table(const std::vector<Column>& columns, const boost::json::value& objects);

// One member as that table would show it; a time is in this machine's zone.
std::string cell(const boost::json::value& object, const std::string& member,
                 Column::Form form = Column::Form::text);

// Of an episode or an incident: "open, muted until 2026-03-04 11:00:00", "resolved, partly marked normal".
std::string state_of(const boost::json::value& item);

}  // namespace oddline
