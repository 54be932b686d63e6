#include "report/render/effect_tables.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "base/strings.hpp"

namespace snugjob {
namespace {

std::string format_partition_name(const PartitionEstimate& partition) {
  if (!partition.name.empty()) return sanitize_text(partition.name);
  return partition.nodes.back().gpus > 0 ? "(any, with GPUs)" : "(any)";
}

// "4 x 64 CPUs, 256 GiB (assumed)", or with ranges such as "32-64 CPUs" if the nodes differ.
std::string format_simulated_nodes(const PartitionEstimate& partition) {
  const auto format_range = [&](double Resources::* resource, double unit) {
    const auto [smallest, largest] = std::ranges::minmax(partition.nodes, {}, resource);
    const std::string low = format_rounded_number(smallest.*resource / unit);
    const std::string high = format_rounded_number(largest.*resource / unit);
    return low == high ? low : low + "-" + high;
  };
  return std::format("{} x {} CPUs, {} GiB{}{}", partition.nodes.size(), format_range(&Resources::cpus, 1),
                     format_range(&Resources::mib, gibibytes(1).to_double()),
                     partition.nodes.back().gpus > 0 ? std::format(", {} GPUs", format_range(&Resources::gpus, 1)) : "",
                     partition.has_default_nodes ? " (assumed)" : "");
}

std::string format_binding_resource(const Resources& utilization) {
  const auto [name, fraction] = find_binding_resource(utilization);
  return std::format("{} {}", name, format_percentage(fraction, 1.0));
}

std::string format_day_range(const DayRange& range) {
  const Seconds from{range.first_day * days(1).value};
  return std::format("{} to {}", format_report_time(from, false),
                     format_report_time(from + days(range.day_count - 1), false));
}

std::string format_signed_number(double amount) {
  if (std::abs(amount) < 1e-4) return "0";  // below this, the format has an exponent
  if (std::abs(amount) < 0.1) return std::format("{:+.2g}", amount);
  return (amount > 0 ? "+" : "") + format_rounded_number(amount);
}

std::string format_verdict(const RatioDifference& difference) {
  if (!difference.margin) return "too little data";
  const double change = difference.value - difference.baseline;
  if (std::abs(change) <= *difference.margin + 1e-9 * std::abs(difference.baseline)) return "no clear difference";
  return change > 0 ? "higher" : "lower";
}

Table make_comparison_table(std::string title, std::string description, const char* baseline_name,
                            const char* other_name, const std::vector<ComparedMetric>& metrics) {
  Table table{std::move(title),
              std::move(description),
              "lrrrrl",
              {"Measure", baseline_name, other_name, "Difference", "95% interval", "Result"}};
  for (const auto& [key, label, difference] : metrics) {
    const double change = difference.value - difference.baseline;
    const auto format_interval = [&](double margin) {
      return std::format("{} to {}", format_signed_number(change - margin), format_signed_number(change + margin));
    };
    table.rows.push_back({std::string(label), format_rounded_number(difference.baseline),
                          format_rounded_number(difference.value), format_signed_number(change),
                          difference.margin.transform(format_interval).value_or(""), format_verdict(difference)});
  }
  return table;
}

}  // namespace

HeadlineMetric make_throughput_metric(const ClusterEstimate& cluster) {
  return {"Throughput", std::format("{:.2f}", cluster.get_throughput_ratio()), "times",
          std::format("that of the requests as made, simulated on full nodes; jobs take {} longer",
                      format_percentage(cluster.saturated.get_lost_seconds(), cluster.saturated.run_seconds))};
}

Table make_throughput_table(const ClusterEstimate& cluster) {
  Table table{"Simulated throughput and queue wait",
              std::format("Each pair is with the requests as made, then lowered. The binding resource is the most "
                          "reserved one on full nodes. Mean wait is with jobs arriving at {} of the original capacity, "
                          "on these few nodes, so compare the two and not with your own. The simulation stands for {} "
                          "of the requested core-hours.",
                          format_percentage(simulated_load, 1.0), format_percentage(cluster.covered_fraction, 1.0)),
              "lrlll",
              {"Partition", "Throughput", "Mean wait", "Binding resource", "Nodes simulated"}};
  for (const PartitionEstimate& partition : cluster.partitions) {
    table.rows.push_back(
        {format_partition_name(partition), std::format("{:.2f}", partition.get_throughput_ratio()),
         std::format("{}, then {}", format_rounded_duration(partition.requested_at_load.get_mean_wait_seconds()),
                     format_rounded_duration(partition.lowered_at_load.get_mean_wait_seconds())),
         std::format("{}, then {}", format_binding_resource(partition.requested_utilization),
                     format_binding_resource(partition.lowered_utilization)),
         format_simulated_nodes(partition)});
  }
  return table;
}

Table make_slowdown_table(const ClusterEstimate& cluster) {
  Table table{
      "Simulated cost to jobs, on full nodes",
      "Slowdown is time lost on nodes, over run time. A returned job went back to the queue before it began. The guard "
      "never counts on an unchanged job, a job without a time limit or a workflow's driver to end. Accounting does not "
      "show drivers, so nodes with many of them lend less than is shown.",
      "lrrrrrr",
      {"Partition", "Slowdown", "Before beginning", "Jobs over 25% slower", "Returned", "Paused", "Longest pause"}};
  for (const PartitionEstimate& partition : cluster.partitions) {
    const RunTotals& totals = partition.saturated;
    table.rows.push_back(
        {format_partition_name(partition), format_percentage(totals.get_lost_seconds(), totals.run_seconds),
         format_percentage(totals.delayed_seconds, totals.run_seconds),
         format_percentage(totals.slowed_count, totals.job_count),
         format_percentage(totals.returned_count, totals.job_count),
         format_percentage(totals.paused_count, totals.job_count), format_rounded_duration(totals.max_pause_seconds)});
  }
  return table;
}

Table make_period_comparison_table(const PeriodComparison& comparison) {
  if (comparison.metrics.empty()) return {};
  return make_comparison_table(
      "Before and after lowering began",
      std::format("Before is {}, and after is {}. The interval reflects variation between days or weeks. A change in "
                  "demand or hardware shows here too, and throughput can rise only while jobs are pending.",
                  format_day_range(comparison.before), format_day_range(comparison.after)),
      "Before", "After", comparison.metrics);
}

Table make_group_comparison_table(const std::vector<ComparedMetric>& metrics) {
  return make_comparison_table("Treated against control jobs",
                               "The interval reflects variation between job classes. Both groups share the nodes, so "
                               "what lowering frees shortens the control group's wait too.",
                               "Control", "Treated", metrics);
}

}  // namespace snugjob
