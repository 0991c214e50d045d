#pragma once

#include <boost/json/object.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/http/message.h"

// The triage page in its two forms. docs/page.md describes it.
namespace oddline::web {

// The page's file at this path, if there is one. None holds log text, so none needs the token.
std::optional<http::Response> page_file(std::string_view path);

// How every report starts.
constexpr std::string_view kReportStart = "<!doctype html>";

// The page as one file that shows `data`, a ReportData of api.d.ts, and makes no request.
std::string report_html(const boost::json::object& data);

}  // namespace oddline::web
