#include "daemon/cli/scan_files.h"

#include <algorithm>
#include <boost/asio/packaged_task.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <memory>

namespace oddline {

ScanFile::ScanFile(const std::string& path, const ReaderSettings& settings, Time now,
                   RecordConsumer& consumer, const std::function<void()>& on_idle)
    : name_(path == "-" ? "stdin" : path),
      now_(now),
      consumer_(consumer),
      reader_(settings, name_),
      input_(path, [this, on_idle] {
        reader_.release_if_idle(Time::max(), consumer_);
        on_idle();
      }) {}

bool ScanFile::read(std::size_t most_bytes) {
  if (unfed_.empty()) unfed_ = input_.read();
  if (counts_.lines == 0) reader_.look_ahead(unfed_, now_);
  const std::string_view bytes = unfed_.substr(0, most_bytes);
  unfed_.remove_prefix(bytes.size());
  bytes.empty() ? reader_.finish(now_, consumer_) : reader_.feed(bytes, now_, consumer_);
  const ReaderCounts more = reader_.take_counts();
  counts_.lines += more.lines;
  counts_.truncated += more.truncated;
  counts_.undecodable += more.undecodable;
  if (!more.time_problem.empty()) counts_.time_problem = more.time_problem;
  return !bytes.empty();
}

BufferedFile::BufferedFile(const std::string& path, const ReaderSettings& settings, Time now,
                           std::size_t files)
    : file_(path, settings, now, *this, [] {}),
      block_bytes_(std::clamp<std::size_t>((1 << 20) / files, 16 << 10, 128 << 10)) {}

BufferedFile::~BufferedFile() {
  if (filling_.valid()) filling_.wait();
}

void BufferedFile::consume(const Record& record) {
  std::pmr::polymorphic_allocator<> allocator(&*coming_->copies);
  const auto copy = [&](std::string_view text) {
    char* const bytes = allocator.allocate_object<char>(text.size());
    std::ranges::copy(text, bytes);
    return std::string_view(bytes, text.size());
  };
  Record& kept = coming_->records.emplace_back(record);
  kept.text = copy(record.text);
  // Most views are of the text itself.
  const auto keep = [&](std::string_view& view) {
    const std::less_equal<> not_after;
    const bool is_inside =
        not_after(record.text.begin(), view.begin()) && not_after(view.end(), record.text.end());
    if (!view.empty())
      view = is_inside ? kept.text.substr(view.begin() - record.text.begin(), view.size()) : copy(view);
  };
  for (std::string_view* view : {&kept.message, &kept.host, &kept.program, &kept.unit, &kept.container})
    keep(*view);
  const std::span fields(allocator.allocate_object<Field>(record.fields.size()), record.fields.size());
  std::ranges::uninitialized_copy(record.fields, fields);
  for (Field& field : fields) {
    keep(field.key);
    keep(field.text);
  }
  kept.fields = fields;
}

void BufferedFile::fill_coming() {
  constexpr std::size_t kCopiesPerByte = 4;  // With the fields.
  Block& block = *coming_;
  block.copies.reset();
  if (!block.records.empty()) block.room.resize(kCopiesPerByte * block_bytes_);
  block.room.empty() ? block.copies.emplace() : block.copies.emplace(block.room.data(), block.room.size());
  block.records.clear();
  block.is_last = !file_.read(block_bytes_);
  block.counts = file_.counts();
}

void BufferedFile::take_coming() {
  filling_.valid() ? filling_.get() : fill_coming();
  std::swap(current_, coming_);
  // A title above the first dated line belongs with that.
  for (auto record = current_->records.begin(); time_ == Time::min() && record != current_->records.end();
       ++record)
    time_ = record->time.value_or(time_);
  // Many a file is only looked into, and a pipe could hold the thread up for good.
  const bool is_being_read = std::exchange(taken_, 0) > 0;
  if (current_->is_last || !is_being_read || file_.share_read() < 0) return;
  static boost::asio::thread_pool parser(1);
  filling_ = boost::asio::post(parser, std::packaged_task<void()>([this] { fill_coming(); }));
}

Record* BufferedFile::next() {
  while (taken_ == current_->records.size() && !current_->is_last) take_coming();
  return taken_ < current_->records.size() ? &current_->records[taken_] : nullptr;
}

Time BufferedFile::time() {
  if (const Record* record = next()) time_ = record->time.value_or(time_);
  return time_;
}

}  // namespace oddline
