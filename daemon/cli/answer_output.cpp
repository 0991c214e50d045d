#include "daemon/cli/answer_output.h"

#include <cctz/time_zone.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/json/serialize.hpp>
#include <iostream>

#include "pipeline/text/cleaning.h"
#include "pipeline/text/printable.h"

namespace oddline {
namespace {

constexpr std::size_t kMaxLineBytes = 512 << 10;
constexpr std::size_t kMaxCellBytes = 200;

std::string as_text(const std::string& bytes) {
  std::string scratch;
  return std::string(clean_text(bytes, scratch).text);
}

std::string local_time(const std::string& rfc3339) {
  std::chrono::sys_seconds time;
  cctz::parse("%Y-%m-%dT%H:%M:%E*S%Ez", rfc3339, cctz::utc_time_zone(), &time);
  return cctz::format("%Y-%m-%d %H:%M:%S", time, cctz::local_time_zone());
}

}  // namespace

std::string abridged(const std::string& text) {
  return text.size() <= kMaxCellBytes ? text : std::string(cut_text(text, kMaxCellBytes)) + "...";
}

std::string standing_of(const boost::json::value& mark) {
  return mark.as_object().contains("until") ? "muted until " + cell(mark, "until", Column::Form::time)
                                            : cell(mark, "verdict");
}

std::string state_of(const boost::json::value& item) {
  const bool has_recovered = cell(item, "ending").empty() || item.at("ending") == "recovered";
  std::string state = boost::replace_all_copy(cell(item, has_recovered ? "state" : "ending"), "_", " ");
  if (item.at("muted").as_bool()) state += ", muted";
  for (const boost::json::value& answer : item.at("answers").as_array()) {
    state += answer.at("whole").as_bool() ? ", " : ", partly ";
    state += answer.as_object().contains("until") ? standing_of(answer) : "marked " + cell(answer, "answer");
  }
  return state;
}

std::string line_from(const std::string& argument) {
  if (argument != "-") return as_text(argument);
  std::string line(kMaxLineBytes + 1, '\0');
  line.resize(std::cin.read(line.data(), std::ssize(line)).gcount());
  if (line.size() > kMaxLineBytes)
    throw std::runtime_error("expected one log record on standard input, of up to 512 KiB");
  return as_text(line);
}

bool looks_like_id(const std::string& argument) {
  return !argument.empty() && argument.find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool print_if_json(const Question& question, const boost::json::value& answer) {
  if (question.json) fmt::print("{}\n", printable(boost::json::serialize(answer)));
  return question.json;
}

std::string cell(const boost::json::value& object, const std::string& member, Column::Form form) {
  const boost::json::value* value = object.as_object().if_contains(member);
  if (value == nullptr) return "";
  switch (form) {
    case Column::Form::count:
      return fmt::format("{:.0f}", value->to_number<double>());
    case Column::Form::decimal:
      return fmt::format("{:.2f}", value->to_number<double>());
    case Column::Form::time:
      return local_time(std::string(value->as_string()));
    default:
      return printable(value->as_string());
  }
}

void print_table(const std::vector<Column>& columns, const boost::json::value& objects) {
  std::vector<std::string> lines(objects.as_array().size() + 1);
  for (const Column& column : columns) {
    std::vector<std::string> cells;
    for (const boost::json::value& object : objects.as_array()) {
      const std::string text = cell(object, column.member, column.form);
      cells.push_back(column.member == "text" ? abridged(text) : text);
    }
    if (std::ranges::all_of(cells, &std::string::empty)) continue;
    cells.insert(cells.begin(), column.heading);
    const std::size_t width =
        &column == &columns.back() ? 0 : std::ranges::max(cells, {}, &std::string::size).size();
    const bool numeric = column.form == Column::Form::count || column.form == Column::Form::decimal;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      lines[row] +=
          numeric ? fmt::format("{:>{}}  ", cells[row], width) : fmt::format("{:<{}}  ", cells[row], width);
    }
  }
  for (const std::string& line : lines) fmt::print("{}\n", boost::trim_right_copy(line));
}

}  // namespace oddline
