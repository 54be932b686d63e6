// Renders a UsageSummary as JSON.

#include <numeric>

#include "formats/json.hpp"
#include "report/render/render.hpp"
#include "report/render/tables.hpp"

namespace snugjob {
namespace {

Json::Value to_json_or_null(std::optional<double> value) { return value ? Json::Value(*value) : Json::Value(); }

Json::Value make_resource_hours_json(const ResourceHours& resource_hours) {
  Json::Value json;
  json["asked"] = resource_hours.requested;
  json["reserved"] = resource_hours.reserved;
  json["used"] = resource_hours.used;
  return json;
}

Json::Value make_usage_json(const Usage& usage) {
  Json::Value json;
  json["jobs"] = usage.job_count;
  json["killed_by_lowering"] = usage.killed_by_lowering_count;
  json["out_of_memory_as_asked"] = usage.out_of_memory_count;
  json["memory_gib_hours"] = make_resource_hours_json(usage.memory);
  json["core_hours"] = make_resource_hours_json(usage.cpus);
  return json;
}

Json::Value make_classes_json(const std::vector<ClassUsage>& classes) {
  Json::Value list = Json::arrayValue;
  for (const ClassUsage& entry : classes) {
    Json::Value& json = list.append(make_usage_json(entry.usage));
    json["user"] = entry.user;
    json["class"] = entry.name;
    json["jobs_at_ceiling"] = entry.jobs_at_limit;
    json["mean_request_mib"] = entry.get_mean_request().value;
    json["highest_peak_mib"] = entry.maxima.node_peak.value;
    json["tasks"] = entry.maxima.task_count;
    json["flags"] = entry.flags;
  }
  return list;
}

Json::Value make_exclusions_json(const PotentialSavings& potential) {
  Json::Value list = Json::arrayValue;
  for (const auto& [exclusion, excluded] : potential.exclusions) {
    Json::Value& json = list.append(make_usage_json(excluded.usage));
    json["reason"] = std::string(to_string(exclusion.reason));
    json["description"] = describe_exclusion(exclusion);
    json["setting"] = std::string(get_including_setting(exclusion));
    json["could_save_gib_hours"] = excluded.potential_gib_hours;
  }
  return list;
}

Json::Value make_breakdown_json(const std::map<std::string, GroupUsage>& groups) {
  Json::Value list = Json::arrayValue;
  for (const auto& [name, group] : groups) {
    Json::Value& json = list.append(make_usage_json(group.usage));
    json["name"] = name;
    json["mean_wait_minutes"] = group.get_mean_wait_minutes();
    json["saved_gib_hours"] = group.savings.gib_hours;
    json["saved_node_hours"] = group.savings.node_hours;
    json["saved_cost"] = to_json_or_null(group.savings.cost);
  }
  return list;
}

// Null if there are no metrics.
Json::Value make_comparison_json(const std::vector<ComparedMetric>& metrics, const char* baseline_key,
                                 const char* other_key) {
  Json::Value json;
  for (const auto& [key, label, difference] : metrics) {
    Json::Value& metric = json[std::string(key)];
    metric[baseline_key] = difference.baseline;
    metric[other_key] = difference.value;
    metric["margin_95"] = to_json_or_null(difference.margin);
  }
  return json;
}

Json::Value make_period_comparison_json(const PeriodComparison& comparison) {
  Json::Value json = make_comparison_json(comparison.metrics, "before", "after");
  if (json.isNull()) return json;
  for (const auto& [key, range] : {std::pair{"before", comparison.before}, {"after", comparison.after}}) {
    json["periods"][key]["from"] = range.first_day * days(1).value;
    json["periods"][key]["days"] = range.day_count;
  }
  return json;
}

void add_recorded_metrics_json(const UsageSummary& summary, Json::Value& json) {
  Json::Value& could_save = json["could_save"];
  could_save["configured_gib_hours"] = summary.sum_potential_gib_hours(is_within_policy);
  could_save["protected_gib_hours"] = summary.sum_potential_gib_hours(
      [](const Exclusion& exclusion) { return exclusion.reason != Reason::unprotected; });
  could_save["unprotected_gib_hours"] = summary.sum_potential_gib_hours(
      [](const Exclusion& exclusion) { return exclusion.reason == Reason::unprotected; });
  could_save["core_hours"] = summary.potential.core_hours;
  json["before_and_after"] = make_period_comparison_json(summary.before_and_after);
  json["control_and_treated"] = make_comparison_json(summary.control_and_treated, "control", "treated");
  if (summary.daily_axis.step_count > 0) {
    json["rejected"] = std::reduce(summary.rejected_counts.begin(), summary.rejected_counts.end());
    json["misfits_accepted"] =
        std::reduce(summary.accepted_unsatisfiable_counts.begin(), summary.accepted_unsatisfiable_counts.end());
  }
  json["reasons"] = Json::objectValue;
  for (const auto& [reason, job_count] : summary.jobs_by_reason)
    json["reasons"][std::string(to_string(reason))] = job_count;
  for (const ExperimentGroup group : experiment_groups)
    json["groups"][std::string(to_string(group))] = make_usage_json(summary.groups.at(static_cast<std::size_t>(group)));
}

}  // namespace

Json::Value to_json(const UsageSummary& summary) {
  Json::Value json = make_usage_json(summary.total);
  json["from"] = summary.from.value;
  json["to"] = summary.to.value;
  json["measured_jobs"] = summary.measured_job_count;
  json["lowered_jobs"] = summary.lowered_job_count;
  json["saved_gib_hours"] = summary.savings.gib_hours;
  json["saved_node_hours"] = summary.savings.node_hours;
  json["saved_cost"] = to_json_or_null(summary.savings.cost);
  json["jobs_where_memory_is_not_scheduled"] = summary.unscheduled_memory_job_count;
  json["jobs_at_ceiling"] = summary.jobs_at_limit;
  json["wasteful_classes"] = make_classes_json(summary.wasteful_classes);
  json["classes_at_ceiling"] = make_classes_json(summary.classes_at_limit);
  json["not_lowered"] = make_exclusions_json(summary.potential);
  json["could_save_is_sampled"] = summary.potential.is_sampled;
  for (std::size_t index = 0; index < dimensions.size(); ++index)
    json["by_" + std::string(dimensions.at(index).name)] = make_breakdown_json(summary.breakdowns.at(index));
  json["caveats"] = to_json_array(collect_report_warnings(summary));
  json["step_seconds"] = summary.axis.step.value;
  for (std::size_t index = 0; index < summary.steps.size(); ++index)
    json["steps"].append(make_usage_json(summary.steps[index]))["start"] = summary.axis.get_step_start(index).value;
  if (!summary.is_replay) add_recorded_metrics_json(summary, json);
  return json;
}

}  // namespace snugjob
