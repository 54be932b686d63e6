#include "plan/plan.hpp"

#include <algorithm>
#include <format>

#include "base/strings.hpp"
#include "generate/node_group.hpp"
#include "os/clock.hpp"
#include "plan/queue_workload.hpp"
#include "plan/render.hpp"
#include "scheduler/live_catalog.hpp"
#include "site/catalog_loader.hpp"

namespace snugjob::provision {
namespace {

CountsByType parse_count_options(const std::vector<std::string>& values, const std::vector<NodeType>& types) {
  CountsByType counts;
  for (const std::string& value : values) {
    const auto [name, count] = parse_type_count(value);
    if (!count) throw InputError(sanitize_text(value), "expected NAME:COUNT, such as c5.large:10");
    counts[types[find_type_index(types, name)].name] = *count;
  }
  return counts;
}

void report_plan_warnings(const std::vector<PlanLine>& plan, const Workload& workload,
                          const WarningCallback& report_warning) {
  for (const auto& [job, reason] : workload.unsatisfiable_jobs()) report_warning(std::format("{}: {}", job, reason));
  if (workload.unsatisfiable_count() > 0)
    report_warning("excluded because no type fits: " + format_count(workload.unsatisfiable_count(), "job"));
  for (const PlanLine& line : plan) {
    if (line.desired_count <= line.node_count) continue;
    report_warning(std::format("{}: {} needed, but the maximum is {}", sanitize_text(line.type->name),
                               format_count(line.desired_count, "node"), line.node_count));
  }
}

// The types of settings.catalogs get the memory and scratch space that `generate` would configure.
Catalog load_plan_catalog(const Config& config, const PlanSettings& settings, const WarningCallback& report_warning) {
  if (settings.catalogs.empty()) {
    const Scheduler scheduler = get_site_scheduler(config);
    return settings.jobs_path ? load_catalog(config, scheduler) : fetch_catalog(config, scheduler);
  }
  std::vector<TypeCount> requested_types;
  std::ranges::transform(settings.types, std::back_inserter(requested_types), parse_type_count);
  std::vector<NodeType> types;
  for (NodeGroup& group :
       make_node_groups(select_types(read_catalogs(settings.catalogs, report_warning), requested_types), {}, {})) {
    types.push_back(std::move(group.type));
  }
  return Catalog(std::move(types));
}

}  // namespace

std::string plan_nodes(const Config& config, const PlanSettings& settings, const WarningCallback& report_warning) {
  const Catalog catalog = load_plan_catalog(config, settings, report_warning);
  if (catalog.types.empty())
    throw InputError("there are no node types; set instance_types or slurm_conf, or give --catalog");
  ScalerOptions scaler = settings.scaler;
  scaler.min_nodes = parse_count_options(settings.min_nodes, catalog.types);
  scaler.max_nodes = parse_count_options(settings.max_nodes, catalog.types);
  scaler.running = parse_count_options(settings.running_nodes, catalog.types);

  Workload workload(catalog);
  if (settings.jobs_path) {
    InputStream table(*settings.jobs_path);
    if (const auto ignored_columns = workload.add_table(table); !ignored_columns.empty()) {
      report_warning(
          std::format("{}: ignored columns: {}. The optional columns are scratch_mib, gpus, preemptible and count",
                      table.name(), sanitize_text(join(ignored_columns, ", "), 400)));
    }
  } else {
    const auto queue = make_scheduler_client(config)->list_jobs();
    add_listed_jobs(workload, queue, load_run_times(config, report_warning),
                    {get_current_time(), {scaler.horizon.billing_period}, settings.as_requested});
  }
  ScalerState state = settings.state_path ? load_scaler_state(*settings.state_path) : ScalerState{};
  const auto plan = make_plan(catalog.types, workload, scaler, state);
  if (settings.state_path) save_scaler_state(*settings.state_path, state);

  report_plan_warnings(plan, workload, report_warning);
  if (settings.format == "csv") return format_plan_csv(plan);
  return settings.format == "json" ? format_plan_json(plan, workload) : format_plan_text(plan, workload);
}

}  // namespace snugjob::provision
