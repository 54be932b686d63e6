// Renders a UsageSummary as text, JSON or HTML, and a ReplayReport as text or JSON.
#pragma once

#include <json/value.h>

#include <string>

#include "report/summary.hpp"

namespace snugjob {

std::string format_report_headline(const UsageSummary& summary);

// The tables and the warnings.
std::string format_report_details(const UsageSummary& summary);

Json::Value to_json(const UsageSummary& summary);

// A self-contained page, without scripts or external resources.
std::string to_html(const UsageSummary& summary);

// Creates `path` with mode 0600, because the page lists every user's job classes.
void write_html(const std::string& path, const UsageSummary& summary);

std::string to_text(const ReplayReport& report);
Json::Value to_json(const ReplayReport& report);

}  // namespace snugjob
