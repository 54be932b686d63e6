#include "report/breakdown.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "base/strings.hpp"
#include "formats/csv.hpp"

namespace snugjob {
namespace {

constexpr std::size_t max_unselected_rows = 10;

// By unused memory, descending.
std::vector<std::pair<std::string, GroupUsage>> sort_groups(const UsageSummary& summary, std::size_t dimension_index) {
  std::vector<std::pair<std::string, GroupUsage>> groups(std::from_range, summary.breakdowns.at(dimension_index));
  std::ranges::stable_sort(groups, std::greater(),
                           [](const auto& entry) { return entry.second.usage.get_unused_gib_hours(); });
  return groups;
}

Table make_breakdown_table(const UsageSummary& summary, std::size_t dimension_index) {
  const std::string_view dimension = dimensions.at(dimension_index).name;
  Table table{
      std::format("Totals by {}", dimension),
      "Sorted by memory requested but not used. The wait is as recorded.",
      "lrrrrrrr",
      {"Name", "Jobs", "Mean wait", "Requested GiB-h", "Unused GiB-h", "Idle core-h", "Saved GiB-h", "Freed node-h"}};
  if (summary.savings.cost) {
    table.header.emplace_back("Worth");
    table.alignment += 'r';
  }
  auto groups = sort_groups(summary, dimension_index);
  if (!summary.selected_dimension && groups.size() > max_unselected_rows) {
    table.description += std::format(" These are the first {} of {}.", max_unselected_rows, groups.size());
    if (!summary.is_replay) table.description += std::format(" --by {} lists all.", dimension);
    groups.resize(max_unselected_rows);
  }
  for (const auto& [name, group] : groups) {
    table.rows.push_back(
        {name.empty() ? "(none)" : sanitize_text(name), format_grouped_integer(group.usage.job_count),
         format_rounded_duration(group.get_mean_wait_minutes() * minutes(1).to_double()),
         format_rounded_number(group.usage.memory.requested), format_rounded_number(group.usage.get_unused_gib_hours()),
         format_rounded_number(group.usage.get_idle_core_hours()), format_rounded_number(group.savings.gib_hours),
         format_rounded_number(group.savings.node_hours)});
    if (summary.savings.cost)
      table.rows.back().push_back(group.savings.cost.transform(format_rounded_number).value_or(""));
  }
  return table;
}

}  // namespace

std::vector<Table> make_breakdown_tables(const UsageSummary& summary) {
  if (summary.selected_dimension) return {make_breakdown_table(summary, *summary.selected_dimension)};
  std::vector<Table> tables;
  for (std::size_t index = 0; index < dimensions.size(); ++index) {
    if (summary.breakdowns.at(index).size() > 1) tables.push_back(make_breakdown_table(summary, index));
  }
  return tables;
}

std::string format_breakdown_csv(const UsageSummary& summary) {
  const std::size_t dimension_index = summary.selected_dimension.value_or(0);
  const auto format_amount = [](double amount) { return std::format("{:.4f}", amount); };
  std::string csv = format_csv_row({std::string(dimensions.at(dimension_index).name), "jobs", "killed_by_lowering",
                                    "mean_wait_minutes", "requested_gib_hours", "reserved_gib_hours", "used_gib_hours",
                                    "requested_core_hours", "reserved_core_hours", "used_core_hours", "saved_gib_hours",
                                    "saved_node_hours", "saved_cost"});
  for (const auto& [name, group] : sort_groups(summary, dimension_index)) {
    const Usage& usage = group.usage;
    std::vector cells{sanitize_text(name, name.size()), std::to_string(usage.job_count),
                      std::to_string(usage.killed_by_lowering_count)};
    for (const double amount : {group.get_mean_wait_minutes(), usage.memory.requested, usage.memory.reserved,
                                usage.memory.used, usage.cpus.requested, usage.cpus.reserved, usage.cpus.used,
                                group.savings.gib_hours, group.savings.node_hours})
      cells.push_back(format_amount(amount));
    cells.push_back(group.savings.cost.transform(format_amount).value_or(""));
    csv += format_csv_row(cells);
  }
  return csv;
}

}  // namespace snugjob
