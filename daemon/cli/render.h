#pragma once

#include <string>

#include "pipeline/incidents/incident.h"
#include "pipeline/reports.h"
#include "pipeline/text/printable.h"

// Incidents and explanations for a terminal. Each result ends in a newline.
namespace oddline {

// Whether standard output is a terminal whose user has not set NO_COLOR.
bool wants_colour();

// A line that stands out from the incidents below it, such as "PAGE  db: disk full".
std::string render_heading(std::string_view label, const std::string& title, bool colour);

// The lines around the leading finding's.
enum class Context { left_out, shown };

// With `colour`, the explaining terms are highlighted in the line.
std::string render(const Incident& incident, bool colour = wants_colour(),
                   Context context = Context::left_out);
std::string render(const Explanation& explanation, bool colour = wants_colour());

}  // namespace oddline
