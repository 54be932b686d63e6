// The headline metrics, warnings and tables of a UsageSummary, shared by the text and HTML renderers.
#pragma once

#include <string>
#include <vector>

#include "report/number_format.hpp"
#include "report/summary.hpp"

namespace snugjob {

struct HeadlineMetric {
  std::string label;
  std::string value;
  std::string unit;
  std::string description;
};

struct Table {
  std::string title;
  std::string description;
  std::string alignment;  // one character per column: 'l' or 'r'
  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;  // may contain user-supplied text; not HTML-escaped
};

// "1,204 jobs from 2026-03-01 to 2026-03-31"
std::string format_report_scope(const UsageSummary& summary);

std::vector<HeadlineMetric> make_headline_metrics(const UsageSummary& summary);

// Data quality and configuration problems that affect the reported numbers.
std::vector<std::string> collect_report_warnings(const UsageSummary& summary);

// Omits tables without rows.
std::vector<Table> make_summary_tables(const UsageSummary& summary);

}  // namespace snugjob
