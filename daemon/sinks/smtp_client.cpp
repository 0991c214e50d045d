#include "daemon/sinks/smtp_client.h"

#include <curl/curl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "daemon/sinks/transport.h"
#include "pipeline/text/ascii.h"
#include "pipeline/text/hash.h"

namespace oddline {
namespace {

constexpr std::size_t kEncodedWordBytes = 42;  // With one more character and its frame, it fits a line of 76.

// RFC 2047, unless it is ASCII that no reader would take for that. The text holds no control character.
std::string header_text(std::string_view text) {
  if (std::ranges::none_of(text, ascii::is_beyond) && text.find("=?") == std::string_view::npos)
    return std::string(text);
  std::vector<std::string> words(1);
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool starts_character = (byte & 0xc0U) != 0x80;
    if (starts_character && words.back().size() > kEncodedWordBytes) words.emplace_back();
    words.back() += ascii::is_alnum(c) ? std::string(1, c) : c == ' ' ? "_" : fmt::format("={:02X}", byte);
  }
  return fmt::format("=?UTF-8?Q?{}?=", fmt::join(words, "?=\r\n =?UTF-8?Q?"));
}

// What the server has refused. libcurl tells only its tracer which command a reply answers.
struct Dialogue {
  std::string recipient;  // That of the last command, if it was RCPT.
  bool at_data = false;
  std::string refusal;  // The last.
  bool refuses_text = false;
  SmtpClient::Receipt receipt;

  void command(std::string_view line) {
    constexpr std::string_view kRecipient = "RCPT TO:<";
    recipient = line.starts_with(kRecipient) ? ascii::before(line.substr(kRecipient.size()), '>') : "";
    at_data = line.starts_with("DATA");
  }

  void reply(std::string_view line) {
    const bool for_good = line.starts_with('5');
    if (!for_good && !line.starts_with('4')) return;
    refusal = line;
    // 552 may also answer the size that MAIL announces.
    refuses_text = for_good && (at_data || (recipient.empty() && line.starts_with("552")));
    if (!recipient.empty())
      (for_good ? receipt.refused : receipt.deferred).push_back(std::exchange(recipient, {}));
  }
};

int trace(CURL*, curl_infotype type, char* data, std::size_t size, void* dialogue) {
  if (dialogue == nullptr) return 0;
  if (type == CURLINFO_HEADER_OUT) static_cast<Dialogue*>(dialogue)->command({data, size});
  if (type == CURLINFO_HEADER_IN) static_cast<Dialogue*>(dialogue)->reply({data, size});
  return 0;
}

}  // namespace

SmtpClient::SmtpClient(const MailSink& sink)
    : from_(sink.from), to_(sink.to), client_(sink.url.reference, sink.timeout, sink.ca_file) {
  CURL* curl = client_.handle();
  curl_easy_setopt(curl, CURLOPT_MAIL_FROM, ('<' + from_ + '>').c_str());
  curl_easy_setopt(curl, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);  // One mailbox must not hold up the others.
  curl_easy_setopt(curl, CURLOPT_DEBUGFUNCTION, trace);
  curl_easy_setopt(curl, CURLOPT_VERBOSE, 1L);
  curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);  // Servers drop a client that idles.
  const bool local_relay = client_.is_loopback() && sink.user.empty() && sink.ca_file.empty();
  if (sink.starttls.value_or(!local_relay))
    curl_easy_setopt(curl, CURLOPT_USE_SSL, static_cast<long>(CURLUSESSL_ALL));
  if (!sink.user.empty()) {
    curl_easy_setopt(curl, CURLOPT_USERNAME, sink.user.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, sink.password.reference.c_str());
    client_.hide(sink.password.reference);
  }
}

SmtpClient::Receipt SmtpClient::post(const Letter& letter, const std::stop_token& cancel) {
  CURL* curl = client_.handle();
  CurlList recipients;
  for (const std::string& address : letter.recipients) recipients.add('<' + address + '>');
  const CurlList headers = headers_of(letter);
  const std::unique_ptr<curl_mime, void (*)(curl_mime*)> mime(curl_mime_init(curl), curl_mime_free);
  curl_mimepart* part = curl_mime_addpart(mime.get());
  curl_mime_data(part, letter.body.data(), letter.body.size());
  curl_mime_type(part, "text/plain; charset=utf-8");
  curl_mime_encoder(part, "quoted-printable");
  Dialogue dialogue;
  curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, recipients.get());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_MIMEPOST, mime.get());
  curl_easy_setopt(curl, CURLOPT_DEBUGDATA, &dialogue);
  const auto [code, outcome] = client_.perform(cancel);
  for (const CURLoption option : {CURLOPT_MAIL_RCPT, CURLOPT_HTTPHEADER, CURLOPT_MIMEPOST, CURLOPT_DEBUGDATA})
    curl_easy_setopt(curl, option, nullptr);

  Receipt receipt = std::move(dialogue.receipt);
  receipt.answer = "the server answered " + client_.quote(dialogue.refusal);
  if (code == CURLE_USE_SSL_FAILED) {
    receipt.outcome = Outcome::failure("the server does not offer STARTTLS");
  } else if (code == CURLE_OK || dialogue.refusal.empty()) {
    receipt.outcome = outcome;
  } else {
    receipt.outcome = blaming_the_text(
        {dialogue.refuses_text ? Outcome::Result::rejected : Outcome::Result::failed, receipt.answer});
  }
  return receipt;
}

CurlList SmtpClient::headers_of(const Letter& letter) const {
  const std::string domain = from_.substr(from_.rfind('@') + 1);
  CurlList headers;
  headers.add(fmt::format("Date: {:%a, %d %b %Y %H:%M:%S} +0000",
                          fmt::gmtime(std::chrono::system_clock::to_time_t(letter.written))));
  headers.add(fmt::format("From: oddline <{}>", from_));
  headers.add(fmt::format("To: {}", fmt::join(to_, ",\r\n ")));
  headers.add("Subject: " + header_text(letter.subject));
  // A message that is sent twice has one id, by which readers drop the second.
  headers.add(fmt::format("Message-ID: <{}.{:x}@{}>", letter.thread, hash_text(letter.body), domain));
  headers.add(fmt::format("References: <{}@{}>", letter.thread, domain));
  headers.add("Auto-Submitted: auto-generated");
  return headers;
}

}  // namespace oddline
