#include "daemon/web/page.h"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/json/serialize.hpp>

#include "daemon/http/token.h"
#include "daemon/web/assets.h"

namespace oddline::web {
namespace {

namespace json = boost::json;

// With Trusted Types required and no policy allowed, the browser refuses to turn any string into markup.
constexpr std::string_view kNothingElse =
    "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'";

constexpr std::string_view kReport = R"({start}
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data:; {nothing_else}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>oddline</title>
<link rel="icon" href="data:image/svg+xml;base64,{icon}">
<style nonce="{nonce}">{styles}</style>
<script type="application/json" id="report">{data}</script>
<script nonce="{nonce}">{charts}</script>
<script nonce="{nonce}" type="importmap">{modules}</script>
<script nonce="{nonce}" type="module">import "page/app/main.js";</script>
<body><noscript>This report needs JavaScript.</noscript></body>
</html>
)";

std::string content_type_of(std::string_view path) {
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  if (path.ends_with(".svg")) return "image/svg+xml";
  return "text/html; charset=utf-8";
}

std::string base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  return text;
}

// A module in a data: URL has no folder to import from, so each "../parts/dom.js" becomes a name in the map.
std::string import_map() {
  json::object imports;
  for (const auto& [path, text] : assets()) {
    if (!path.ends_with(".js") || path == "/chart.min.js") continue;
    const std::string module = boost::replace_all_copy(std::string(text), "from \"../", "from \"page/");
    imports[fmt::format("page{}", path)] = "data:text/javascript;base64," + base64(module);
  }
  return json::serialize(json::object{{"imports", imports}});
}

std::string all_styles() {
  std::string styles;
  for (const auto& [path, text] : assets()) {
    if (path.ends_with(".css")) styles += text;
  }
  return styles;
}

}  // namespace

std::optional<http::Response> page_file(std::string_view path) {
  const auto found = assets().find(path == "/" ? "/index.html" : path);
  if (found == assets().end()) return std::nullopt;
  http::Response response;
  response.content_type = content_type_of(found->first);
  response.body = found->second;
  response.headers = {
      {"Content-Security-Policy", fmt::format("script-src 'self'; style-src 'self'; img-src 'self'; "
                                              "connect-src 'self'; frame-ancestors 'none'; {}",
                                              kNothingElse)},
      {"Cache-Control", "no-cache"},
      {"Cross-Origin-Opener-Policy", "same-origin"},
      {"Cross-Origin-Resource-Policy", "same-origin"},
      {"Referrer-Policy", "no-referrer"},
      {"X-Content-Type-Options", "nosniff"}};
  return response;
}

std::string report_html(const json::object& data) {
  // Without a "<", no log line can end the script element.
  const std::string inert_data = boost::replace_all_copy(json::serialize(data), "<", "\\u003c");
  return fmt::format(kReport, fmt::arg("start", kReportStart), fmt::arg("nonce", http::random_secret()),
                     fmt::arg("nothing_else", kNothingElse),
                     fmt::arg("icon", base64(assets().at("/icon.svg"))), fmt::arg("styles", all_styles()),
                     fmt::arg("data", inert_data), fmt::arg("charts", assets().at("/chart.min.js")),
                     fmt::arg("modules", import_map()));
}

}  // namespace oddline::web
