#include "plan/workload.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "base/strings.hpp"
#include "core/fit/fit.hpp"
#include "formats/csv.hpp"
#include "generate/node_group.hpp"

namespace snugjob::provision {
namespace {

Request make_single_node_request(const ResourceVector& resources, bool preemptible) {
  const auto& amount = resources.amount;
  Request request{.min_nodes = 1, .max_nodes = 1};
  request.cpus_per_task =
      Cpus{std::max<std::int64_t>(1, ceil_divide(amount[ResourceVector::cpus], ResourceVector::millicpus_per_cpu))};
  if (amount[ResourceVector::memory] > 0) request.memory = {MiB{amount[ResourceVector::memory]}};
  if (amount[ResourceVector::scratch] > 0) request.scratch = MiB{amount[ResourceVector::scratch]};
  if (amount[ResourceVector::gpus] > 0) request.gres = {{{"gpu", "", amount[ResourceVector::gpus]}}};
  if (!preemptible) request.preemptible = false;
  return request;
}

// The resources that `request` uses on each node when it is spread over `node_count` nodes.
ResourceVector compute_per_node_resources(const Request& request, std::int64_t node_count) {
  const std::int64_t tasks_per_node = ceil_divide(get_task_count(request), node_count);
  const std::int64_t cpus_per_task = ceil_divide(get_cpu_count(request).value, get_task_count(request));
  const auto compute_node_amount = [&](std::int64_t amount, Per per) {
    if (per == Per::node) return amount;
    if (per == Per::job) return ceil_divide(amount, node_count);
    return saturating_multiply(
        ceil_divide(saturating_multiply(amount, get_unit_count(request, per)), get_task_count(request)),
        tasks_per_node);
  };
  const bool takes_all_memory = request.memory && request.memory->amount == MiB{};
  ResourceVector resources;
  resources.amount[ResourceVector::memory] =
      request.memory ? compute_node_amount(request.memory->amount.value, request.memory->per) : 0;
  resources.amount[ResourceVector::cpus] = saturating_multiply(
      std::max(saturating_multiply(cpus_per_task, tasks_per_node), request.min_cpus_per_node.value_or(Cpus{}).value),
      ResourceVector::millicpus_per_cpu);
  resources.amount[ResourceVector::scratch] = request.scratch.value_or(MiB{}).value;
  resources.amount[ResourceVector::job_slots] =
      request.exclusive || takes_all_memory ? ResourceVector::all_job_slots : 1;
  for (const auto& [gres, per] : request.gres)
    resources.amount[ResourceVector::gpus] += gres.name == "gpu" ? compute_node_amount(gres.count, per) : 0;
  return resources;
}

// Formats `suggestion` with the column names of the jobs table. Returns "" if an edit has no column.
std::string format_as_columns(const Suggestion& suggestion) {
  static const std::map<RequestEdit::Field, const char*> columns{{RequestEdit::Field::memory, "memory_mib"},
                                                                 {RequestEdit::Field::cpus_per_task, "cpus"},
                                                                 {RequestEdit::Field::scratch, "scratch_mib"},
                                                                 {RequestEdit::Field::gres, "gpus"}};
  std::vector<std::string> cells;
  for (const RequestEdit& edit : suggestion) {
    if (!columns.contains(edit.field) || edit.per != Per::node) return "";
    cells.push_back(std::format("{}={}", columns.at(edit.field), edit.amount));
  }
  return join(cells, " ");
}

}  // namespace

ResourceVector get_node_capacity(const NodeType& type) {
  return {{type.memory.value, saturating_multiply(type.cpus.value, ResourceVector::millicpus_per_cpu),
           type.scratch.value_or(MiB{unbounded}).value, type.gres_known ? get_gpu_count(type) : unbounded,
           ResourceVector::all_job_slots}};
}

Workload::Workload(const Catalog& catalog) : catalog_(catalog) {
  std::ranges::transform(catalog.types, std::back_inserter(capacities_), get_node_capacity);
}

std::vector<std::string> Workload::add_table(InputStream& input) {
  std::array<std::size_t, 2> group_by_preemptible{};
  for (const bool preemptible : {false, true}) {
    const auto is_allowed = [&](const NodeType& type) { return type.count != 0 && (preemptible || !type.preemptible); };
    const std::vector allowed(std::from_range, catalog_.types | std::views::transform(is_allowed));
    group_by_preemptible.at(preemptible ? 1 : 0) = find_or_add_group(allowed, preemptible);
  }

  TableReader table(input, {"seconds", "memory_mib", "cpus"});
  std::vector<std::string> ignored_columns = table.column_names();
  const auto use_column = [&](std::string_view name) {
    const auto column = table.find_column(name);
    if (column) ignored_columns[*column].clear();
    return column;
  };
  const auto make_column_reader = [&](std::string_view name, std::optional<double> default_value, double scale = 1) {
    return [&table, column = use_column(name), default_value, scale] {
      const auto value = table.get_number(column, 0, 1e12);
      if (!value && !default_value) throw table.make_error(column, "expected a number");
      return static_cast<std::int64_t>(std::ceil(value.value_or(default_value.value_or(0)) * scale - 1e-6));
    };
  };
  const auto read_seconds = make_column_reader("seconds", {});
  const auto read_memory_mib = make_column_reader("memory_mib", {});
  const auto read_millicpus = make_column_reader("cpus", {}, ResourceVector::millicpus_per_cpu);
  const auto read_scratch_mib = make_column_reader("scratch_mib", 0);
  const auto read_gpu_count = make_column_reader("gpus", 0);
  const auto read_copy_count = make_column_reader("count", 1);
  const auto preemptible_column = use_column("preemptible");
  while (table.read_row()) {
    const JobDemand demand{{{read_memory_mib(), read_millicpus(), read_scratch_mib(), read_gpu_count(), 1}},
                           std::max<std::int64_t>(1, read_seconds())};
    const bool preemptible = table.get_bool(preemptible_column).value_or(false);
    const std::int64_t copy_count = read_copy_count();
    job_count_ += copy_count;
    if (try_add_demand(group_by_preemptible.at(preemptible ? 1 : 0), demand, copy_count)) continue;
    add_unsatisfiable_job(std::format("{}:{}", input.name(), input.line_number()),
                          make_single_node_request(demand.resources, preemptible), copy_count);
  }
  std::erase(ignored_columns, "");
  return ignored_columns;
}

void Workload::add_job(const std::string& id, const Request& request, bool preemptible, Seconds run_time,
                       std::int64_t copy_count) {
  job_count_ += copy_count;
  auto fitting = find_fitting_types(request, catalog_);
  // A job that fits only preemptible types uses them even if `preemptible` is false.
  if (!preemptible && !std::ranges::all_of(fitting, &NodeType::preemptible)) {
    std::erase_if(fitting, [](const NodeType* type) { return type->preemptible; });
  }
  std::vector<bool> allowed(catalog_.types.size());
  for (const NodeType* type : fitting) allowed[static_cast<std::size_t>(type - catalog_.types.data())] = true;
  const std::size_t group = find_or_add_group(allowed, preemptible);

  const std::int64_t total_tasks = get_task_count(request);
  const std::int64_t min_nodes =
      std::max(request.min_nodes.value_or(1),
               ceil_divide(total_tasks, std::max<std::int64_t>(1, request.tasks_per_node.value_or(total_tasks))));
  const std::int64_t max_nodes = std::min(std::max(min_nodes, request.max_nodes.value_or(total_tasks)), max_demands);
  for (std::int64_t node_count = min_nodes; !fitting.empty() && node_count <= max_nodes; ++node_count) {
    if (try_add_demand(group,
                       {compute_per_node_resources(request, node_count), std::max<std::int64_t>(1, run_time.value)},
                       saturating_multiply(node_count, copy_count)))
      return;
  }
  add_unsatisfiable_job("job " + id, request, copy_count);
}

std::size_t Workload::find_or_add_group(const std::vector<bool>& allowed, bool preemptible) {
  const auto [entry, is_new] = group_indexes_.try_emplace({allowed, preemptible}, groups_.size());
  if (is_new) groups_.push_back({allowed, preemptible, {}});
  return entry->second;
}

bool Workload::try_add_demand(std::size_t group, const JobDemand& demand, std::int64_t copy_count) {
  auto& [allowed, preemptible, demands] = groups_[group];
  for (std::size_t type = 0; type < capacities_.size(); ++type) {
    if (!allowed[type] || !demand.resources.fits_within(capacities_[type])) continue;
    demand_count_ += copy_count;
    if (demand_count_ > max_demands)
      throw InputError(std::format("too many jobs: a plan supports at most {}", max_demands));
    demands.insert(demands.end(), static_cast<std::size_t>(copy_count), demand);
    return true;
  }
  return false;
}

void Workload::add_unsatisfiable_job(const std::string& job, const Request& request, std::int64_t copy_count) {
  unsatisfiable_count_ += copy_count;
  if (unsatisfiable_jobs_.size() == max_explained_jobs) return;
  unsatisfiable_jobs_.push_back({job, check_fit(request, catalog_) == Fit::never
                                          ? format_rejection(build_rejection(request, catalog_), format_as_columns)
                                          : "no known node type has the resources that it requires per node"});
}

}  // namespace snugjob::provision
