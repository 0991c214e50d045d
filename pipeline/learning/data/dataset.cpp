#include "pipeline/learning/data/dataset.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "pipeline/learning/data/rows.h"
#include "pipeline/learning/data/text_file.h"
#include "pipeline/records/reader.h"
#include "pipeline/text/printable.h"
#include "pipeline/trained/failure.h"

namespace oddline::learning {
namespace {

constexpr std::size_t kMaxLabelBytes = 100;

void check_label(const std::string& label, std::size_t line) {
  if (label.empty()) throw BadRow(line, "the label is empty");
  if (printable(label) != label || label.size() > kMaxLabelBytes) {
    throw BadRow(line, fmt::format("{} is not a label, which is one line of up to {} bytes",
                                   quoted_excerpt(label), kMaxLabelBytes));
  }
}

// Gathers rows, making one class of the labels that differ only in case.
class DatasetBuilder {
 public:
  void add_file(std::vector<Row> rows) {
    if (examples_.empty()) examples_.reserve(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double position = (static_cast<double>(i) + 0.5) / static_cast<double>(rows.size());
      examples_.push_back({std::move(rows[i].text), count_label(rows[i]), position});
    }
  }

  Dataset finish() && {
    Dataset data{.examples = std::move(examples_)};
    std::vector<std::uint32_t> sorted_number(classes_.size());
    for (const auto& [key, found] : classes_) {
      sorted_number[found.number] = static_cast<std::uint32_t>(data.classes.size());
      data.classes.push_back(
          std::ranges::max_element(found.spellings, {}, &Spellings::value_type::second)->first);
    }
    for (Example& example : data.examples) example.label = sorted_number[example.label];
    return data;
  }

 private:
  using Spellings = std::map<std::string, std::size_t, std::greater<>>;  // Lower case first, to win a tie.
  struct Class {
    std::uint32_t number = 0;
    Spellings spellings;
  };

  // Where the rows with one spelling are counted.
  struct Tally {
    std::uint32_t number = 0;
    std::size_t* rows = nullptr;
  };

  std::uint32_t count_label(const Row& row) {
    const auto [entry, is_new] = by_raw_label_.try_emplace(row.label);
    if (is_new) entry->second = tally_for(row);
    ++*entry->second.rows;
    return entry->second.number;
  }

  Tally tally_for(const Row& row) {
    const std::string label = trimmed(row.label);
    check_label(label, row.line);
    const auto next = static_cast<std::uint32_t>(classes_.size());
    Class& found = classes_.try_emplace(name_key(label), Class{next, {}}).first->second;
    if (classes_.size() > kMaxClasses) {
      throw BadRow(row.line,
                   fmt::format("{} is over the limit of {} different labels; is --label-column right?",
                               quoted_excerpt(label), kMaxClasses));
    }
    return {found.number, &found.spellings[label]};
  }

  std::map<std::string, Class> classes_;
  std::map<std::string, Tally> by_raw_label_;
  std::vector<Example> examples_;
};

// Gives one label to everything in a plain file.
class PlainRows : public RecordConsumer {
 public:
  PlainRows(TextFile file, std::string label) : file_(std::move(file)), label_(std::move(label)) {}

  std::vector<Row> read(bool is_log) && {
    check_data_size(file_, 0);
    if (is_log) {
      Reader reader({}, file_.path);
      std::string ended;
      for_each_line(file_,
                    [&](std::string_view line) { reader.feed(ended.assign(line) += '\n', Time{}, *this); });
      reader.finish(Time{}, *this);
    } else {
      for_each_line(file_, [&](std::string_view line) { add(line); });
    }
    if (rows_.empty()) fail("{} is empty", file_.path);
    return std::move(rows_);
  }

  void consume(const Record& record) override { add(record.text); }

 private:
  void add(std::string_view text) {
    if (trimmed(text).empty()) return;
    check_data_size(file_, bytes_ += text.size());
    rows_.push_back({rows_.size() + 1, label_, std::string(text)});
  }

  TextFile file_;
  std::string label_;
  std::size_t bytes_ = 0;
  std::vector<Row> rows_;
};

std::vector<Row> labelled_rows(const TextFile& file, const Columns& columns) {
  const std::string text = read_text(file);
  if (text.empty()) fail("{} is empty", file.path);
  std::vector<Row> rows = looks_like_json(text) ? json_rows(text, columns) : table_rows(text, columns);
  if (rows.empty()) fail("{} has no rows", file.path);
  return rows;
}

}  // namespace

Dataset load_dataset(const DataFiles& files) {
  if (files.labelled.empty() && files.normal.empty() && files.anomalous.empty()) {
    fail("name a labelled file, or give --normal FILE and --anomalous FILE");
  }
  if (name_key(files.columns.label) == name_key(files.columns.text))
    fail("label and text are the same column");
  DatasetBuilder builder;
  for (const std::string& path : files.normal) {
    builder.add_file(PlainRows({path, files.encoding}, "normal").read(files.are_logs));
  }
  for (const std::string& path : files.anomalous) {
    builder.add_file(PlainRows({path, files.encoding}, "anomaly").read(files.are_logs));
  }
  for (const std::string& path : files.labelled) {
    try {
      builder.add_file(labelled_rows({path, files.encoding}, files.columns));
    } catch (const BadRow& bad) {
      fail("{}, line {}: {}", path, bad.line(), bad.what());
    }
  }
  return std::move(builder).finish();
}

std::optional<std::uint32_t> find_name(const std::vector<std::string>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name_key(name), name_key);
  if (found == names.end()) return std::nullopt;
  return static_cast<std::uint32_t>(found - names.begin());
}

std::optional<std::uint32_t> find_normal_class(const std::vector<std::string>& classes,
                                               std::string_view name) {
  if (!name.empty()) {
    if (const auto named = find_name(classes, name)) return named;
    fail("no row has the label {}; the labels are {}", quoted_excerpt(name), fmt::join(classes, ", "));
  }
  for (const char* customary :
       {"normal", "ok", "healthy", "benign", "good", "ham", "false", "no", "0", "-"}) {
    if (const auto found = find_name(classes, customary)) return found;
  }
  return std::nullopt;
}

}  // namespace oddline::learning
