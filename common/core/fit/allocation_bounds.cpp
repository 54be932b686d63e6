#include "core/fit/allocation_bounds.hpp"

#include <algorithm>
#include <cmath>

#include "base/strings.hpp"
#include "core/fit/node_match.hpp"
#include "core/fit/partition_match.hpp"

namespace snugjob {
namespace {

std::int64_t round_up_to_multiple(std::int64_t count, std::int64_t unit) {
  return saturating_multiply(ceil_divide(count, unit), unit);
}

// The fewest nodes like `type` that hold the job's tasks and GRES.
std::int64_t count_required_nodes(const NodeType& type, const EffectiveRequest& effective) {
  const auto count_nodes = [](std::int64_t required, std::int64_t per_node) {
    return ceil_divide(required, std::max<std::int64_t>(per_node, 1));
  };
  std::int64_t node_count =
      count_nodes((effective.cpus_per_task * effective.task_count).value, count_allocatable_task_cpus(type, effective));
  for (const auto& [gres, per] : effective.request.gres) {
    if (per == Per::job) node_count = std::max(node_count, count_nodes(gres.count, count_installed_gres(type, gres)));
  }
  return node_count;
}

}  // namespace

AllocationBounds::AllocationBounds(const Request& request, const Partition& partition,
                                   const PartitionPolicy& partition_policy, const Catalog& catalog)
    : effective_(apply_partition_defaults(request, partition, get_limit_overrides(request, partition, catalog))),
      partition_policy_(partition_policy),
      bills_max_resource_(catalog.site_policy->bills_max_resource),
      has_known_defaults_(!partition.name.empty()),
      // Later releases leave out a GRES that has Flags=explicit.
      allocates_all_gpus_(effective_.exclusive && catalog.is_slurm_22_05) {
  min_node_count_ = effective_.min_nodes;
  if (std::ssize(request.required_nodes) <= request.max_nodes.value_or(unbounded)) {
    std::vector<std::string_view> names(request.required_nodes.begin(), request.required_nodes.end());
    std::ranges::sort(names);
    min_node_count_ = std::max(min_node_count_, std::ranges::unique(names).begin() - names.begin());
  }
  measure_suitable_nodes(catalog);
  set_max_node_count();
}

// If false, the only property of a node that changes the allocation is its number of CPUs per core.
bool AllocationBounds::depends_on_node_size() const {
  const Request& request = effective_.request;
  const bool needs_one_node = effective_.max_nodes == 1 || (is_single_node(request) && request.gres.empty());
  return !needs_one_node || effective_.exclusive || partition_policy_.pads_cpus || request.min_sockets ||
         request.min_cores_per_socket || effective_.memory.value_or(MemoryRequest{}).amount == MiB{0};
}

void AllocationBounds::measure_suitable_nodes(const Catalog& catalog) {
  const Partition& partition = effective_.partition;
  const MiB min_memory = get_min_node_memory(effective_);
  const bool needs_all_types = depends_on_node_size();
  NodeSize smallest{unbounded, unbounded, unbounded, unbounded};
  std::int64_t node_count = 0;
  NodeSize largest{0, 0, 1, 0};
  std::int64_t min_required_nodes = unbounded;
  for (const std::size_t index : partition.type_indices) {
    const NodeType& type = catalog.types[index];
    if (type.memory < min_memory) break;  // types are sorted by descending memory
    if (!is_suitable(type, effective_)) continue;
    smallest = {std::min(smallest.cpus, type.cpus.value), std::min(smallest.memory, type.memory.value),
                std::min(smallest.cpus_per_core, type.cpus_per_core), std::min(smallest.gpus, get_gpu_count(type))};
    node_count = std::min(unbounded, node_count + type.count.value_or(unbounded));
    largest = {std::max(largest.cpus, type.cpus.value), std::max(largest.memory, type.memory.value),
               std::max(largest.cpus_per_core, type.cpus_per_core), std::max(largest.gpus, get_gpu_count(type))};
    const std::int64_t required_nodes = count_required_nodes(type, effective_);
    min_required_nodes = std::min(min_required_nodes, required_nodes);
    expected_node_count_ = std::max(expected_node_count_, required_nodes);
    if (!needs_all_types && smallest.cpus_per_core == partition.min_cpus_per_core &&
        largest.cpus_per_core == partition.max_cpus_per_core) {
      smallest.cpus = 1;
      largest.cpus = partition.max_type_cpus.value;
      break;
    }
  }
  if (largest.cpus == 0) return;
  largest_known_ = largest;
  if (partition.may_gain_nodes || !has_known_defaults_) return;
  smallest_ = smallest;
  if (needs_all_types) suitable_node_count_ = node_count;
  largest_ = largest;
  min_node_count_ = std::max(min_node_count_, std::min(min_required_nodes, effective_.max_nodes));
}

// Without a maximum, Slurm adds nodes only for tasks, GRES and counted features. With a range it prefers the top.
void AllocationBounds::set_max_node_count() {
  const Request& request = effective_.request;
  std::int64_t counted_nodes = std::ssize(request.required_nodes);
  for (const CountedConstraint& constraint : request.counted_constraints)
    counted_nodes = std::min(unbounded, counted_nodes + std::min(unbounded, constraint.node_count));
  // Each node takes tasks_per_node tasks, so no node is added if the minimum number holds them all.
  const bool is_spread_fixed =
      effective_.task_count <= saturating_multiply(min_node_count_, request.tasks_per_node.value_or(1));
  std::int64_t useful_nodes = std::max(counted_nodes, is_spread_fixed ? min_node_count_ : effective_.task_count);
  for (const auto& [gres, per] : request.gres) {
    if (per == Per::job) useful_nodes = std::max(useful_nodes, gres.count);
  }
  if (request.may_use_more_cpus || !has_known_defaults_) useful_nodes = unbounded;
  max_node_count_ =
      std::max(min_node_count_,
               std::min({effective_.max_nodes, suitable_node_count_, request.max_nodes ? unbounded : useful_nodes}));
  expected_node_count_ =
      request.max_nodes ? max_node_count_
                        : std::clamp(std::max(expected_node_count_, counted_nodes), min_node_count_, max_node_count_);
}

const AllocationBounds::NodeSize& AllocationBounds::get_node_size(Bound bound) const {
  if (bound == Bound::min) return smallest_;
  return bound == Bound::expected ? largest_known_ : largest_;
}

std::int64_t AllocationBounds::count_tasks(std::int64_t node_count, Bound bound) const {
  const Request& request = effective_.request;
  const std::int64_t implied_count = saturating_multiply(node_count, request.tasks_per_node.value_or(1));
  if (bound == Bound::min) return request.task_count ? std::max(*request.task_count, node_count) : implied_count;
  return std::max(effective_.task_count, implied_count);
}

std::int64_t AllocationBounds::count_min_task_cpus(std::int64_t node_count) const {
  const Request& request = effective_.request;
  const Cpus cpu_count = effective_.cpus_per_task * count_tasks(node_count, Bound::min);
  if (request.tasks_per_core || request.threads_per_core) return cpu_count.value;
  return round_up_to_multiple(cpu_count.value, effective_.partition.whole_cores ? smallest_.cpus_per_core : 1);
}

// The CPUs of --mincpus on one node, or of --cpus-per-gpu.
std::int64_t AllocationBounds::count_min_added_cpus(std::int64_t node_count) const {
  const Request& request = effective_.request;
  if (request.has_implicit_tasks || !has_known_defaults_) return 0;
  const Cpus cpus =
      std::max(std::min(request.min_cpus_per_node.value_or(Cpus{0}), effective_.min_cpus_per_node),
               request.cpus_per_gpu.value_or(Cpus{0}) * count_requested_gres("gpu", node_count, Bound::min));
  return std::min(cpus, effective_.partition.max_cpus_per_node.value_or(cpus)).value;
}

// Whether Slurm may allocate CPUs that count_cpus() does not derive from the request.
bool AllocationBounds::may_pad_cpus() const {
  const Request& request = effective_.request;
  const auto& max_memory = effective_.partition.max_memory;
  const auto is_gpu = [](const GresRequest& requested) { return requested.gres.name == "gpu"; };
  return request.may_use_more_cpus || !has_known_defaults_ || !std::ranges::all_of(request.gres, is_gpu) ||
         (max_memory && max_memory->per == Per::cpu);
}

std::int64_t AllocationBounds::count_cpus(std::int64_t node_count, Bound bound) const {
  const Request& request = effective_.request;
  const NodeSize& node = get_node_size(bound);
  const std::int64_t whole_node_cpus = saturating_multiply(node_count, node.cpus);
  if (bound == Bound::min)
    return std::max({count_min_task_cpus(node_count), count_min_added_cpus(node_count),
                     effective_.exclusive ? whole_node_cpus : 0});
  if (effective_.exclusive || partition_policy_.pads_cpus || request.min_sockets || request.min_cores_per_socket ||
      (bound == Bound::max && may_pad_cpus()))
    return whole_node_cpus;
  const bool has_idle_threads = request.tasks_per_core || request.threads_per_core;
  const auto round_up_to_cores = [&](Cpus cpus) {
    if (has_idle_threads) return saturating_multiply(cpus.value, node.cpus_per_core);
    return round_up_to_multiple(cpus.value, effective_.partition.whole_cores ? node.cpus_per_core : 1);
  };
  const std::int64_t task_count = count_tasks(node_count, bound);
  const std::int64_t task_cpus = node_count == 1 && bound == Bound::expected
                                     ? round_up_to_cores(effective_.cpus_per_task * task_count)
                                     : saturating_multiply(round_up_to_cores(effective_.cpus_per_task), task_count);
  const std::int64_t gpu_cpus = saturating_multiply(round_up_to_cores(effective_.cpus_per_gpu.value_or(Cpus{0})),
                                                    count_gres("gpu", node_count, bound));
  const std::int64_t node_cpus = saturating_multiply(round_up_to_cores(effective_.min_cpus_per_node), node_count);
  // Slurm may add cores on the socket of each GPU.
  const Cpus cpus_per_gpu =
      std::max(effective_.cpus_per_task, effective_.partition.default_cpus_per_gpu.value_or(Cpus{1}));
  const std::int64_t added_cpus =
      bound == Bound::max ? saturating_multiply(round_up_to_cores(cpus_per_gpu), count_gres("gpu", node_count, bound))
                          : 0;
  return std::min(whole_node_cpus, std::max({task_cpus, gpu_cpus, node_cpus}) + added_cpus);
}

std::int64_t AllocationBounds::count_memory(std::int64_t node_count, Bound bound) const {
  // Slurm allocates, and so charges, no memory unless it is a scheduled resource.
  if (bound == Bound::min && !partition_policy_.counts_memory) return 0;
  const auto [amount, per] = effective_.memory.value_or(MemoryRequest{});
  if (amount == MiB{0}) return saturating_multiply(node_count, get_node_size(bound).memory);
  if (per == Per::gpu)
    return (amount * (bound == Bound::min ? count_requested_gres("gpu", node_count, bound)
                                          : count_gres("gpu", node_count, bound)))
        .value;
  if (per != Per::cpu) return (amount * node_count).value;
  const Request& request = effective_.request;
  const bool has_idle_threads = request.tasks_per_core || request.threads_per_core;
  return (amount *
          (bound == Bound::min && has_idle_threads ? count_min_task_cpus(node_count) : count_cpus(node_count, bound)))
      .value;
}

std::int64_t AllocationBounds::count_gres(std::string_view name_and_type, std::int64_t node_count, Bound bound) const {
  const std::string_view name = split_once(name_and_type, ':').first;
  // Another GRES may be no_consume, which limits do not count.
  if (bound == Bound::min && name != "gpu" && !is_shared_gres(name)) return 0;
  const std::int64_t installed_gpus = saturating_multiply(node_count, get_node_size(bound).gpus);
  if (bound != Bound::min && effective_.exclusive) return name == "gpu" ? installed_gpus : unbounded;
  return std::max(count_requested_gres(name_and_type, node_count, bound),
                  allocates_all_gpus_ && name_and_type == "gpu" ? installed_gpus : 0);
}

std::int64_t AllocationBounds::count_requested_gres(std::string_view name_and_type, std::int64_t node_count,
                                                    Bound bound) const {
  const auto [name, type] = split_once(name_and_type, ':');
  std::int64_t total = 0;
  for (const auto& [gres, per] : effective_.request.gres) {
    if (bound == Bound::max && name == "gpu" && is_shared_gres(gres.name)) return unbounded;
    const bool may_have_type =
        type.empty() || equals_ignore_case(gres.type, type) || (gres.type.empty() && bound != Bound::min);
    if (gres.name != name || !may_have_type) continue;
    const std::int64_t unit_count = per == Per::task ? count_tasks(node_count, bound) : node_count;
    const std::int64_t count = saturating_multiply(gres.count, per == Per::job ? 1 : unit_count);
    total = bound == Bound::min ? std::max(total, count) : std::min(unbounded, total + count);
  }
  return total;
}

// Follows assoc_mgr_tres_weighted().
std::int64_t AllocationBounds::count_billing(std::int64_t node_count, Bound bound) const {
  constexpr double rounding_error = 1e-6;
  const auto& weights = partition_policy_.billing_weights;
  if (!weights) return bound == Bound::min ? 0 : unbounded;
  if (weights->empty()) return count_cpus(node_count, bound);
  double total = 0;
  for (const auto& [resource, weight] : *weights) {
    if (resource == "billing") continue;
    const double amount = weight * static_cast<double>(count_resource(resource, node_count, bound));
    total = bills_max_resource_ && bound == Bound::min ? std::max(total, amount) : total + amount;
  }
  total += bound == Bound::min ? -rounding_error : rounding_error;
  return static_cast<std::int64_t>(std::clamp(total, 0.0, double{unbounded}));
}

std::int64_t AllocationBounds::count_resource(std::string_view resource, std::int64_t node_count, Bound bound) const {
  if (resource == "cpu") return count_cpus(node_count, bound);
  if (resource == "mem") return count_memory(node_count, bound);
  if (resource == "node") return node_count;
  if (resource == "billing") return count_billing(node_count, bound);
  const auto [category, name] = split_once(resource, '/');
  if (category == "gres") return count_gres(name, node_count, bound);
  if (category != "license") return bound == Bound::max ? unbounded : 0;
  const std::vector<Gres>& licenses = effective_.request.licenses;
  const auto license = std::ranges::find(licenses, name, &Gres::name);
  if (license != licenses.end()) return license->count;
  return bound == Bound::max && !licenses.empty() ? unbounded : 0;  // the request may be a list of alternatives
}

std::int64_t AllocationBounds::get_total(std::string_view resource, Bound bound) const {
  if (bound == Bound::min) return count_resource(resource, min_node_count_, bound);
  return count_resource(resource, bound == Bound::expected ? expected_node_count_ : max_node_count_, bound);
}

std::optional<std::int64_t> AllocationBounds::get_requested_total(std::string_view resource) const {
  const Request& request = effective_.request;
  if (resource == "cpu")
    return request.overcommitted_tasks ? request.min_nodes.value_or(1) : get_cpu_count(request).value;
  if (resource != "mem" || !effective_.memory || effective_.memory->amount == MiB{0}) return {};
  return get_total_memory(request, *effective_.memory).value;
}

std::int64_t AllocationBounds::get_per_node(std::string_view resource, Bound bound) const {
  if (bound != Bound::min) return count_resource(resource, min_node_count_, bound) / min_node_count_;
  // The share is least on the most nodes. The cap keeps the total from saturating.
  constexpr std::int64_t max_cluster_nodes = 1 << 20;
  const std::int64_t node_count = std::min(max_node_count_, max_cluster_nodes);
  return count_resource(resource, node_count, bound) / node_count;
}

}  // namespace snugjob
