// Renders a UsageSummary as text.

#include <algorithm>
#include <format>
#include <utility>

#include "base/strings.hpp"
#include "report/render/render.hpp"
#include "report/render/tables.hpp"

namespace snugjob {
namespace {

// Keeps the suffix, because long names, such as those of a workflow's steps, share a prefix.
std::string truncate_cell(const std::string& cell, std::size_t max_cell_width) {
  if (cell.size() <= max_cell_width) return cell;
  return "..." + std::string(std::find_if_not(cell.end() - static_cast<std::ptrdiff_t>(max_cell_width) + 3, cell.end(),
                                              is_utf8_continuation),
                             cell.end());
}

std::string wrap_description(const std::string& description) {
  constexpr std::size_t max_line_width = 118;
  std::string text;
  std::string line;
  for (const std::string& token : split_tokens(description)) {
    if (line.size() + token.size() >= max_line_width) text += std::format(" {}\n", std::exchange(line, ""));
    line += " " + token;
  }
  return line.empty() ? text : std::format("{} {}\n", text, line);
}

std::string render_text_table(Table table) {
  table.rows.insert(table.rows.begin(), table.header);
  const std::size_t last_column = table.header.size() - 1;
  std::vector<std::string> lines(table.rows.size());
  for (std::size_t column = 0; column <= last_column; ++column) {
    std::size_t width = 0;
    for (std::vector<std::string>& row : table.rows) {
      if (column < last_column) row[column] = truncate_cell(row[column], column == 0 ? 72 : 44);
      width = std::max(width, row[column].size());
    }
    for (std::size_t row = 0; row < lines.size(); ++row) {
      const std::string& cell = table.rows[row][column];
      lines[row] += table.alignment[column] == 'r' ? std::format("  {:>{}}", cell, width)
                                                   : std::format("  {:<{}}", cell, column < last_column ? width : 1);
    }
  }
  std::string text = std::format("\n{}\n", table.title);
  for (const std::string& line : lines) text += line + "\n";
  return text + wrap_description(table.description);
}

}  // namespace

std::string format_report_headline(const UsageSummary& summary) {
  std::string text = format_report_scope(summary) + "\n";
  for (const auto& [label, value, unit, description] : make_headline_metrics(summary))
    text += std::format("  {:<20}{:>12} {:<11} {}\n", label, value, unit, description);
  return text;
}

std::string format_report_details(const UsageSummary& summary) {
  std::string text;
  for (const Table& table : make_summary_tables(summary)) text += render_text_table(table);
  for (const std::string& warning : collect_report_warnings(summary)) text += std::format("\nNote: {}.\n", warning);
  return text;
}

}  // namespace snugjob
