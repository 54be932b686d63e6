#include "plan/render.hpp"

#include <format>

#include "base/strings.hpp"
#include "formats/csv.hpp"
#include "formats/json.hpp"

namespace snugjob::provision {
namespace {

// Returns nullopt if a type with nodes has no price.
std::optional<double> compute_total_price(const std::vector<PlanLine>& plan) {
  double total = 0;
  for (const PlanLine& line : plan) {
    if (line.node_count > 0 && !line.type->price) return {};
    total += static_cast<double>(line.node_count) * line.type->price.value_or(0);
  }
  return total;
}

}  // namespace

std::string format_plan_text(const std::vector<PlanLine>& plan, const Workload& workload) {
  std::string text;
  std::int64_t node_count = 0;
  for (const PlanLine& line : plan) {
    if (line.node_count == 0 && line.required_count == 0) continue;
    text += std::format(
        "{:>7}  {}{}\n", line.node_count, sanitize_text(line.type->name),
        line.node_count == line.required_count ? "" : std::format(" (the jobs need {})", line.required_count));
    node_count += line.node_count;
  }
  const double price = compute_total_price(plan).value_or(0);
  return text + std::format("{} for {}{}\n", format_count(node_count, "node"),
                            format_count(workload.job_count() - workload.unsatisfiable_count(), "job"),
                            price > 0 ? std::format(", at a price of {:.2f}", price) : "");
}

std::string format_plan_csv(const std::vector<PlanLine>& plan) {
  std::string text = format_csv_row({"instance_type", "nodes"});
  for (const PlanLine& line : plan) text += format_csv_row({line.type->name, std::to_string(line.node_count)});
  return text;
}

std::string format_plan_json(const std::vector<PlanLine>& plan, const Workload& workload) {
  Json::Value root;
  root["types"] = root["misfits"] = Json::arrayValue;
  for (const PlanLine& line : plan) {
    Json::Value& entry = root["types"].append(Json::objectValue);
    entry["instance_type"] = line.type->name;
    entry["needed"] = line.required_count;
    entry["nodes"] = line.node_count;
  }
  for (const auto& [job, reason] : workload.unsatisfiable_jobs()) {
    Json::Value& entry = root["misfits"].append(Json::objectValue);
    entry["job"] = job;
    entry["why"] = reason;
  }
  root["jobs"] = workload.job_count();
  root["jobs_left_out"] = workload.unsatisfiable_count();
  if (const auto price = compute_total_price(plan)) root["price"] = *price;
  return to_json_text(root);
}

}  // namespace snugjob::provision
