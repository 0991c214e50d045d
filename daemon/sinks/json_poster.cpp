#include "daemon/sinks/json_poster.h"

#include <curl/curl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace oddline {
namespace {

constexpr std::size_t kMaxErrorWordBytes = 40;

CURL* new_handle() {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURL* handle = initialised == CURLE_OK ? curl_easy_init() : nullptr;
  if (handle == nullptr) throw std::runtime_error("cannot start libcurl");
  return handle;
}

bool is_loopback_url(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  char* host = nullptr;
  curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0);
  if (curl_url_get(parsed.get(), CURLUPART_HOST, &host, 0) != CURLUE_OK) {
    throw std::runtime_error("the URL is not valid");
  }
  const auto address = parse_address(fmt::format("{}:0", host));
  curl_free(host);
  return address && address->is_loopback();
}

std::size_t keep_head(char* data, std::size_t, std::size_t size, void* destination) {
  auto& head = *static_cast<std::string*>(destination);
  head.append(data, std::min(size, kMaxErrorWordBytes + 1 - head.size()));
  return size;
}

int abort_if_cancelled(void* token, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<const std::stop_token*>(token)->stop_requested() ? 1 : 0;
}

// An error page may echo the URL or a token, so only a bare word such as Slack's "no_service" is passed on.
std::string describe(long status, const std::string& answer) {
  const bool is_word = !answer.empty() && answer.size() <= kMaxErrorWordBytes &&
                       answer.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos;
  const std::string_view hint = status == 401 || status == 403       ? " (check the credentials)"
                                : status == 404 || status / 100 == 3 ? " (check the URL)"
                                                                     : "";
  return fmt::format("the receiver answered HTTP {}{}{}{}", status, is_word ? " " : "", is_word ? answer : "",
                     hint);
}

}  // namespace

JsonPoster::JsonPoster(const std::string& url, const HttpClientSettings& settings)
    : headers_(nullptr, curl_slist_free_all), curl_(new_handle(), curl_easy_cleanup) {
  add_header("Content-Type: application/json");
  add_header("Expect:");
  if (!settings.bearer_token.empty()) add_header("Authorization: Bearer " + settings.bearer_token.reference);
  for (const auto& [name, value] : settings.headers) add_header(name + ": " + value.reference);

  CURL* curl = curl_.get();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_.get());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "oddline");
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(settings.timeout.count()));
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, abort_if_cancelled);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_head);
  // A proxy from the environment would reach its own loopback, not ours.
  if (is_loopback_url(url)) curl_easy_setopt(curl, CURLOPT_PROXY, "");
  if (!settings.ca_file.empty()) {
    if (access(settings.ca_file.c_str(), R_OK) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot read " + settings.ca_file);
    }
    curl_easy_setopt(curl, CURLOPT_CAINFO, settings.ca_file.c_str());
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
}

void JsonPoster::add_header(const std::string& line) {
  headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
}

Outcome JsonPoster::post(const std::string& body, const std::stop_token& cancel) {
  CURL* curl = curl_.get();
  std::string answer;
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &cancel);
  const CURLcode code = curl_easy_perform(curl);
  if (code == CURLE_ABORTED_BY_CALLBACK) return Outcome::failure("stopped before the receiver answered");
  if (code != CURLE_OK) return Outcome::failure(curl_easy_strerror(code));

  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 == 2) return {};
  // Only these blame the message. A wrong URL or token can be fixed, and the alerts wait for that.
  if (status == 400 || status == 413 || status == 422) {
    return {Outcome::Result::rejected, describe(status, answer)};
  }
  curl_off_t seconds = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
  return {Outcome::Result::failed, describe(status, answer),
          std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, INT32_MAX))};
}

}  // namespace oddline
