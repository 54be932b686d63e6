#include "report/render/tables.hpp"

#include <algorithm>
#include <format>
#include <numeric>

#include "base/strings.hpp"
#include "report/breakdown.hpp"
#include "report/recommendations.hpp"
#include "report/render/effect_tables.hpp"

namespace snugjob {
namespace {

std::string format_class_name(const ClassUsage& entry) {
  return entry.name.empty() ? "(no class)" : sanitize_text(entry.name);
}

Table make_wasteful_class_table(const UsageSummary& summary) {
  Table table{"The most wasteful classes",
              "Sorted by memory requested but not used. The flags cover a class's highest peak plus 20%, and replace "
              "the job's own. Tasks are those that srun started: with mpirun on one node, omit --cpus-per-task.",
              "llrrrrrl",
              {"User", "Class", "Jobs", "Tasks", "Mean request", "Highest peak", "Unused GiB-h", "Flags to use"}};
  for (const ClassUsage& entry : summary.wasteful_classes) {
    table.rows.push_back({sanitize_text(entry.user), format_class_name(entry),
                          format_grouped_integer(entry.usage.job_count),
                          format_grouped_integer(entry.maxima.task_count), format_memory_size(entry.get_mean_request()),
                          format_memory_size(entry.maxima.node_peak),
                          format_rounded_number(entry.usage.get_unused_gib_hours()), format_recommendation(entry)});
  }
  return table;
}

Table make_peak_at_limit_table(const UsageSummary& summary) {
  Table table{"Classes that peaked at their memory limit",
              "The peak may be page cache, so the real requirement is unknown and these classes are not resized.",
              "llrrr",
              {"User", "Class", "Jobs", "At the limit", "Mean request"}};
  for (const ClassUsage& entry : summary.classes_at_limit) {
    table.rows.push_back({sanitize_text(entry.user), format_class_name(entry),
                          format_grouped_integer(entry.usage.job_count), format_grouped_integer(entry.jobs_at_limit),
                          format_memory_size(entry.get_mean_request())});
  }
  return table;
}

Table make_experiment_table(const UsageSummary& summary) {
  Table table{"The control group",
              "Treated jobs were eligible for lowering. Groups are sampled by class, so with few classes they differ "
              "by chance.",
              "lrrrrr",
              {"Group", "Jobs", "Out of memory", "% of jobs", "Reserved/requested", "Used/reserved"}};
  if (summary.groups.at(static_cast<std::size_t>(ExperimentGroup::control)).job_count == 0) return table;
  for (const ExperimentGroup group : {ExperimentGroup::treated, ExperimentGroup::control}) {
    const Usage& usage = summary.groups.at(static_cast<std::size_t>(group));
    const std::int64_t oom_count = usage.killed_by_lowering_count + usage.out_of_memory_count;
    table.rows.push_back({std::string(to_string(group)), format_grouped_integer(usage.job_count),
                          format_grouped_integer(oom_count), format_percentage(oom_count, usage.job_count),
                          format_percentage(usage.memory.reserved, usage.memory.requested),
                          format_percentage(usage.memory.used, usage.memory.reserved)});
  }
  return table;
}

Table make_exclusion_table(const UsageSummary& summary) {
  Table table{"Jobs whose memory was not lowered",
              "A job counts under its first cause. \"Could save\" is by a replay in which no setting leaves a job out.",
              "lrrrrl",
              {"Cause", "Jobs", "Unused GiB-h", "Idle core-h", "Could save GiB-h", "Setting that includes them"}};
  if (summary.potential.is_sampled) table.description += " It is extrapolated from a sample of the job classes.";
  std::vector<std::pair<Exclusion, ExcludedUsage>> rows(std::from_range, summary.potential.exclusions);
  std::ranges::stable_sort(rows, std::greater(),
                           [](const auto& row) { return row.second.usage.get_unused_gib_hours(); });
  for (const auto& [exclusion, excluded] : rows) {
    const std::string setting(get_including_setting(exclusion));
    table.rows.push_back({describe_exclusion(exclusion), format_grouped_integer(excluded.usage.job_count),
                          format_rounded_number(excluded.usage.get_unused_gib_hours()),
                          format_rounded_number(excluded.usage.get_idle_core_hours()),
                          is_excluded_by_site(exclusion) ? format_rounded_number(excluded.potential_gib_hours) : "",
                          setting.empty() ? "none" : setting});
  }
  return table;
}

HeadlineMetric make_node_hours_metric(const UsageSummary& summary) {
  std::string description = summary.has_default_nodes ? std::format("taking nodes of {} CPUs and {}", default_node.cpus,
                                                                    format_memory_size(round_up_mib(default_node.mib)))
                                                      : "by each job's largest share of a node";
  if (const auto cost = summary.savings.cost)
    description += std::format("; worth {} at the given prices", format_rounded_number(*cost));
  return {summary.is_replay ? "Would be freed" : "Freed", format_rounded_number(summary.savings.node_hours),
          "node-hours", description};
}

std::vector<HeadlineMetric> make_recorded_metrics(const UsageSummary& summary) {
  const auto format_total = [](const std::vector<std::int64_t>& counts) {
    return format_grouped_integer(std::reduce(counts.begin(), counts.end()));
  };
  std::vector<HeadlineMetric> metrics{
      {"Could also be saved", format_rounded_number(summary.sum_potential_gib_hours(is_within_policy)), "GiB-hours",
       "by replay, if the configured policy had been enforced on every job"}};
  if (summary.daily_axis.step_count == 0) return metrics;
  metrics.push_back({"Rejected", format_total(summary.rejected_counts), "",
                     std::format("requests that fit no node; {} more were accepted",
                                 format_total(summary.accepted_unsatisfiable_counts))});
  return metrics;
}

}  // namespace

std::string format_report_scope(const UsageSummary& summary) {
  const bool with_time_of_day = summary.to - summary.from < days(3);
  return std::format("{} from {} to {}{}{}", format_job_count(summary.total.job_count),
                     format_report_time(summary.from, with_time_of_day),
                     format_report_time(summary.to, with_time_of_day), summary.selection.empty() ? "" : ", ",
                     summary.selection);
}

std::vector<HeadlineMetric> make_headline_metrics(const UsageSummary& summary) {
  const Usage& total = summary.total;
  const double unused = total.memory.requested - total.memory.used;
  const std::string potential_cores_text =
      summary.potential.core_hours > 0
          ? std::format("; {} more could be", format_rounded_number(summary.potential.core_hours))
          : "";
  std::vector<HeadlineMetric> metrics{
      {"Memory requested", format_rounded_number(total.memory.requested), "GiB-hours",
       std::format("{} of it used, by the {} with a known peak",
                   format_percentage(total.memory.used, total.memory.requested),
                   format_job_count(summary.measured_job_count))},
      {summary.is_replay ? "Would be saved" : "Saved", format_rounded_number(summary.savings.gib_hours), "GiB-hours",
       std::format("{} of what was unused, net of reruns; {} lowered",
                   format_percentage(summary.savings.gib_hours, unused), format_job_count(summary.lowered_job_count))},
      {summary.is_replay ? "Would be killed" : "Killed by lowering",
       format_grouped_integer(total.killed_by_lowering_count), "",
       std::format("{} of the lowered jobs; {} hit their own memory limit",
                   format_percentage(total.killed_by_lowering_count, summary.lowered_job_count),
                   format_grouped_integer(total.out_of_memory_count))},
      {"CPUs idle", format_rounded_number(total.cpus.requested - total.cpus.used), "core-hours",
       std::format("{} of those requested; {} saved{}",
                   format_percentage(total.cpus.requested - total.cpus.used, total.cpus.requested),
                   format_rounded_number(total.cpus.get_saved()), potential_cores_text)},
      make_node_hours_metric(summary)};
  if (!summary.simulation.partitions.empty())
    metrics.insert(metrics.begin(), make_throughput_metric(summary.simulation));
  if (!summary.is_replay) std::ranges::move(make_recorded_metrics(summary), std::back_inserter(metrics));
  return metrics;
}

std::vector<std::string> collect_report_warnings(const UsageSummary& summary) {
  std::vector<std::string> lines = summary.findings;
  if (summary.is_replay && summary.simulation.partitions.empty()) {
    lines.push_back(std::format(
        "Throughput was not simulated: that takes a partition with {} or more jobs, enough to fill its nodes",
        min_jobs_for_simulation));
  }
  if (summary.unscheduled_memory_job_count == 0) return lines;
  lines.insert(
      lines.begin(),
      std::format("{} ran where memory is not a scheduled resource. Lowering their memory frees none for other "
                  "jobs, so it does not improve packing. Set SelectTypeParameters to CR_Core_Memory or CR_CPU_Memory",
                  format_job_count(summary.unscheduled_memory_job_count)));
  return lines;
}

std::vector<Table> make_summary_tables(const UsageSummary& summary) {
  std::vector<Table> tables{make_throughput_table(summary.simulation),
                            make_slowdown_table(summary.simulation),
                            make_period_comparison_table(summary.before_and_after),
                            make_group_comparison_table(summary.control_and_treated),
                            make_experiment_table(summary),
                            make_exclusion_table(summary)};
  tables.append_range(make_breakdown_tables(summary));
  tables.push_back(make_wasteful_class_table(summary));
  tables.push_back(make_peak_at_limit_table(summary));
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  return tables;
}

}  // namespace snugjob
