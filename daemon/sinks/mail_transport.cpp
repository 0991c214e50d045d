// Mail: one letter per notice, and one thread for each episode.

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "daemon/sinks/smtp_client.h"
#include "daemon/sinks/transport.h"
#include "pipeline/state/codec.h"
#include "pipeline/text/hash.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kSubjectBytes = 250;
constexpr std::string_view kSpoolPrefix = "letter/";
constexpr std::size_t kMostSpooled = 1000;
constexpr Duration kLongestDeferral = std::chrono::days(5);  // As with mail servers.
constexpr Duration kFirstRetry = 1s;
constexpr Duration kLongestRetry = 1min;

std::string body_of(const Notice& notice) {
  std::string body;
  for (const std::string& part : {summary(notice), details(notice), notice.link}) {
    if (!part.empty()) body += part + "\n\n";
  }
  body += fmt::format("{} · oddline on {}\n", name_of(notice.severity()), host_name());
  std::string with_returns;
  for (const char c : body) with_returns.append(c == '\n' ? "\r" : "").push_back(c);
  return with_returns;
}

// A letter that only some recipients got, as in greylisting, is spooled in the outbox's notes for the others.
// Their later letters wait behind it, and nobody else's do.
class MailTransport final : public Transport {
 public:
  MailTransport(const MailSink& sink, const SenderParts& parts)
      : parts_(parts), to_(sink.to), client_(sink) {}

  Outcome send(const Notice& notice, const std::stop_token& cancel) override {
    load();
    std::set<std::string> behind;
    for (const auto& [key, letter] : spool_)
      behind.insert(letter.recipients.begin(), letter.recipients.end());
    // Gmail starts a new thread when the subject changes, so the body's first line tells what is new.
    const std::string& title = notice.told.title;
    Letter letter{.subject = shorten(title.empty() ? summary(notice) : title, kSubjectBytes),
                  .thread = fmt::format("{}.{:x}", notice.incident.episode_id(), hash_text(notice.told.host)),
                  .body = body_of(notice),
                  .written = parts_.clock.wall(),
                  .recipients = to_};
    const SmtpClient::Receipt receipt = post(letter, behind, cancel);
    if (receipt.outcome.result != Outcome::Result::delivered) return receipt.outcome;
    if (!letter.recipients.empty()) {
      if (spool_.empty()) plan_retry(letter);
      store(spool_.empty() ? 0 : spool_.rbegin()->first + 1, std::move(letter));
    }
    return receipt.refused.empty() ? state() : loss(receipt.answer);
  }

  Instant next_retry() const override { return loaded_ && spool_.empty() ? Sender::kNever : next_retry_; }

  std::optional<Outcome> retry(const std::stop_token& cancel) override {
    load();
    if (spool_.empty()) return std::nullopt;
    std::set<std::string> behind;
    std::optional<Outcome> lost;
    for (auto next = spool_.begin(); next != spool_.end();) {
      auto [number, letter] = *next++;
      const std::size_t waited = letter.recipients.size();
      std::erase_if(letter.recipients,
                    [&](const std::string& to) { return std::ranges::count(to_, to) == 0; });
      const SmtpClient::Receipt receipt = post(letter, behind, cancel);
      for (const std::string& address : receipt.refused) std::erase(letter.recipients, address);
      const bool given_up = receipt.outcome.result == Outcome::Result::rejected ||
                            spool_.size() > kMostSpooled ||
                            parts_.clock.wall() - letter.written > kLongestDeferral;
      if (!receipt.refused.empty() || (given_up && !letter.recipients.empty())) lost = loss(last_answer_);
      behind.insert(letter.recipients.begin(), letter.recipients.end());
      if (given_up) letter.recipients.clear();
      if (letter.recipients.size() < waited) store(number, std::move(letter));
    }
    if (!spool_.empty()) plan_retry(spool_.begin()->second);
    return lost.value_or(state());
  }

 private:
  // Posts it to those who are not `behind`. If that works, it is left with those who have yet to get it.
  SmtpClient::Receipt post(Letter& letter, const std::set<std::string>& behind,
                           const std::stop_token& cancel) {
    Letter now = letter;
    std::erase_if(now.recipients, [&](const std::string& address) { return behind.contains(address); });
    if (now.recipients.empty()) return {};
    SmtpClient::Receipt receipt = client_.post(now, cancel);
    const bool taken = receipt.outcome.result == Outcome::Result::delivered;
    if (!taken || !receipt.deferred.empty() || !receipt.refused.empty())
      last_answer_ = taken ? receipt.answer : receipt.outcome.problem;
    std::erase_if(letter.recipients, [&](const std::string& address) {
      return taken && !behind.contains(address) && std::ranges::count(receipt.deferred, address) == 0;
    });
    return receipt;
  }

  void plan_retry(const Letter& oldest) {
    next_retry_ =
        parts_.clock.steady() + std::clamp(parts_.clock.wall() - oldest.written, kFirstRetry, kLongestRetry);
  }

  Outcome state() const {
    if (spool_.empty()) return {};
    return {Outcome::Result::delivered,
            fmt::format("mail waits for {}: {}", fmt::join(spool_.begin()->second.recipients, ", "),
                        last_answer_)};
  }

  static Outcome loss(const std::string& answer) {
    return {Outcome::Result::rejected, "not every recipient got it: " + answer};
  }

  // Not in the constructor: on a reload, the route that this one replaces is still at work then.
  void load() {
    if (std::exchange(loaded_, true)) return;
    for (const auto& [key, value] : parts_.outbox.notes(parts_.destination.queue, kSpoolPrefix))
      decode(value, spool_[std::stoull(key.substr(kSpoolPrefix.size()))]);
  }

  void store(std::uint64_t number, Letter letter) {
    const bool waits = !letter.recipients.empty();
    parts_.outbox.put_note(parts_.destination.queue, fmt::format("{}{}", kSpoolPrefix, number),
                           waits ? encode(letter) : "");
    spool_.erase(number);
    if (waits) spool_.emplace(number, std::move(letter));
  }

  SenderParts parts_;
  std::vector<std::string> to_;
  SmtpClient client_;
  bool loaded_ = false;
  std::map<std::uint64_t, Letter> spool_;  // Oldest first.
  Instant next_retry_;
  std::string last_answer_;
};

}  // namespace

std::unique_ptr<Transport> make_transport(const MailSink& sink, const SenderParts& parts) {
  return std::make_unique<MailTransport>(sink, parts);
}

}  // namespace oddline
