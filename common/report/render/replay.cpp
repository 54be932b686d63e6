// Renders a ReplayReport as text and as JSON.

#include <format>
#include <ranges>

#include "base/strings.hpp"
#include "formats/json.hpp"
#include "report/render/render.hpp"

namespace snugjob {
namespace {

double compute_percent(double numerator, double denominator) {
  return denominator > 0 ? 100 * numerator / denominator : 0;
}
double compute_percent(std::int64_t numerator, std::int64_t denominator) {
  return compute_percent(static_cast<double>(numerator), static_cast<double>(denominator));
}

Json::Value make_predictor_json(const ReplaySummary& summary) {
  Json::Value result;
  result["predictor"] = summary.predictor;
  Json::Value& memory = result["memory"];
  memory["measured_jobs"] = summary.measured_count;
  memory["lowered_jobs"] = summary.lowered_count;
  memory["jobs_over_reservation"] = summary.over_reservation_count;
  memory["asked_gib_hours"] = summary.requested_gib_hours;
  memory["used_gib_hours"] = summary.used_gib_hours;
  memory["saved_gib_hours"] = summary.saved_gib_hours;
  memory["saved_unprotected_gib_hours"] = summary.saved_unprotected_gib_hours;
  memory["waste_left"] = summary.get_remaining_waste_fraction();
  memory["killed_jobs"] = std::ssize(summary.killed_job_ids);
  memory["killed_run_time_percent"] = compute_percent(summary.killed_run_hours, summary.run_hours);
  memory["killed_job_ids"] = to_json_array(summary.killed_job_ids);
  Json::Value& cpus = result["cpus"];
  cpus["measured_jobs"] = summary.cpu_measured_count;
  cpus["lowered_jobs"] = summary.cpu_lowered_count;
  cpus["starved_jobs"] = summary.cpu_starved_count;
  cpus["idle_core_hours"] = summary.idle_core_hours;
  cpus["saved_core_hours"] = summary.saved_core_hours;
  return result;
}

Json::Value make_estimate_json(const ThroughputEstimate& estimate) {
  const RunTotals& saturated = estimate.saturated;
  Json::Value json;
  json["throughput_ratio"] = estimate.get_throughput_ratio();
  json["slowdown_percent"] = compute_percent(saturated.get_lost_seconds(), saturated.run_seconds);
  json["start_delay_percent"] = compute_percent(saturated.delayed_seconds, saturated.run_seconds);
  json["slowed_jobs_percent"] = compute_percent(saturated.slowed_count, saturated.job_count);
  json["paused_jobs_percent"] = compute_percent(saturated.paused_count, saturated.job_count);
  json["returned_jobs_percent"] = compute_percent(saturated.returned_count, saturated.job_count);
  json["max_pause_seconds"] = saturated.max_pause_seconds;
  json["mean_wait_seconds"]["requested"] = estimate.requested_at_load.get_mean_wait_seconds();
  json["mean_wait_seconds"]["lowered"] = estimate.lowered_at_load.get_mean_wait_seconds();
  return json;
}

Json::Value make_resources_json(const Resources& resources, const char* memory_key) {
  Json::Value json;
  json["cpus"] = resources.cpus;
  json[memory_key] = resources.mib;
  json["gpus"] = resources.gpus;
  return json;
}

// Null if nothing was simulated.
Json::Value make_simulation_json(const ClusterEstimate& cluster) {
  if (cluster.partitions.empty()) return {};
  Json::Value json = make_estimate_json(cluster);
  json["load"] = simulated_load;
  json["covered_fraction"] = cluster.covered_fraction;
  for (const PartitionEstimate& partition : cluster.partitions) {
    Json::Value& entry = json["partitions"].append(make_estimate_json(partition));
    entry["name"] = partition.name;
    entry["default_nodes"] = partition.has_default_nodes;
    for (const Resources& node : partition.nodes) entry["nodes"].append(make_resources_json(node, "memory_mib"));
    for (const auto& [key, utilization] :
         {std::pair{"requested", partition.requested_utilization}, {"lowered", partition.lowered_utilization}}) {
      entry["reserved_fraction"][key] = make_resources_json(utilization, "memory");
      entry["binding_resource"][key] = std::string(find_binding_resource(utilization).name);
    }
  }
  return json;
}

std::string format_killed_jobs(const std::vector<std::string>& job_ids) {
  constexpr std::size_t max_listed_ids = 20;
  std::vector<std::string> listed_ids;
  for (const std::string& id : job_ids | std::views::take(max_listed_ids)) listed_ids.push_back(sanitize_text(id));
  return std::format("{}: {}{}", format_count(std::ssize(job_ids), "job"), join(listed_ids, ", "),
                     job_ids.size() > max_listed_ids ? " and more; --json lists all" : "");
}

std::string format_predictor_totals(const ReplaySummary& summary) {
  std::string text = std::format(
      "\nMemory: {} lowered ({:.1f}%), {} over their reservation. {:.1f} GiB-hours saved ({:.0f}%) from unprotected "
      "jobs.\n",
      format_count(summary.lowered_count, "job"), compute_percent(summary.lowered_count, summary.measured_count),
      summary.over_reservation_count, summary.saved_unprotected_gib_hours,
      compute_percent(summary.saved_unprotected_gib_hours, summary.saved_gib_hours));
  text +=
      std::format("CPUs: {} lowered ({:.1f}%), {} over their reservation on average.\n",
                  format_count(summary.cpu_lowered_count, "job"),
                  compute_percent(summary.cpu_lowered_count, summary.cpu_measured_count), summary.cpu_starved_count);
  if (!summary.killed_job_ids.empty()) text += std::format("Killed: {}\n", format_killed_jobs(summary.killed_job_ids));
  return text;
}

std::string format_predictor_comparison(const std::vector<ReplaySummary>& summaries) {
  std::string text = std::format("\n{:14}{:>16}{:>12}{:>11}{:>9}{:>10}{:>15}\n", "predictor", "GiB-hours saved",
                                 "waste left", "lowered %", "killed", "killed %", "by run time %");
  for (const ReplaySummary& summary : summaries) {
    text += std::format("{:14}{:16.1f}{:12.3f}{:11.1f}{:9}{:10.2f}{:15.2f}\n", summary.predictor,
                        summary.saved_gib_hours, summary.get_remaining_waste_fraction(),
                        compute_percent(summary.lowered_count, summary.measured_count), summary.killed_job_ids.size(),
                        compute_percent(std::ssize(summary.killed_job_ids), summary.measured_count),
                        compute_percent(summary.killed_run_hours, summary.run_hours));
  }
  return text;
}

}  // namespace

std::string to_text(const ReplayReport& report) {
  return "Replayed " + format_report_headline(report.usage) + format_predictor_totals(report.predictors.front()) +
         format_report_details(report.usage) + format_predictor_comparison(report.predictors);
}

Json::Value to_json(const ReplayReport& report) {
  Json::Value json;
  json["jobs"] = std::ssize(report.allocations);
  json["limit"] = report.limit_mode == LimitMode::lend ? "lend" : "hard";
  for (const ReplaySummary& summary : report.predictors) json["predictors"].append(make_predictor_json(summary));
  json["simulation"] = make_simulation_json(report.usage.simulation);
  json["report"] = to_json(report.usage);
  return json;
}

}  // namespace snugjob
