#include "core/fit/node_match.hpp"

#include <algorithm>

#include "core/job/gpu_traits.hpp"

namespace snugjob {
namespace {

// How many of a core's CPUs the job may use.
std::int64_t get_usable_cpus_per_core(const NodeType& type, const EffectiveRequest& effective) {
  return std::clamp<std::int64_t>(effective.request.threads_per_core.value_or(unbounded), 1, type.cpus_per_core);
}

// On a node whose CPUs are its cores, cons_tres refuses a job that asks for more than one thread of each.
std::optional<std::int64_t> get_usable_threads_per_core(const NodeType& type, const EffectiveRequest& effective) {
  const bool is_checked = !type.nodes.empty() && !effective.request.tasks_per_core && !effective.partition.exclusive;
  return is_checked ? std::min(type.threads_per_core, std::optional(type.cpus_per_core)) : type.threads_per_core;
}

std::int64_t count_eligible_cpus(const NodeType& type, const EffectiveRequest& effective) {
  std::int64_t cpu_count = type.cpus.value;
  if (type.cpus_per_core > 1) {
    const std::int64_t cpus_for_tasks =
        saturating_multiply(effective.tasks_per_core.value_or(unbounded), effective.cpus_per_task.value);
    cpu_count = cpu_count / type.cpus_per_core * std::min(get_usable_cpus_per_core(type, effective), cpus_for_tasks);
  }
  return cpu_count;
}

std::int64_t count_usable_cpus(const NodeType& type, const EffectiveRequest& effective) {
  return std::min(count_eligible_cpus(type, effective),
                  effective.partition.max_cpus_per_node.value_or(type.cpus).value);
}

// CPUs are allocated, and per-CPU memory is charged, in multiples of this count.
std::int64_t get_cpu_allocation_unit(const NodeType& type, const EffectiveRequest& effective) {
  return effective.partition.whole_cores ? get_usable_cpus_per_core(type, effective) : 1;
}

std::int64_t count_required_gpus(const EffectiveRequest& effective) {
  std::int64_t gpu_count = 0;
  for (const GresRequest& requested : effective.request.gres) {
    if (requested.gres.name == "gpu") gpu_count = std::max(gpu_count, get_min_gres_per_node(effective, requested));
  }
  return gpu_count;
}

// An exclusive job is charged per-GPU memory, but not per-GPU CPUs, for all of the node's GPUs.
std::int64_t count_charged_gpus(const NodeType& type, const EffectiveRequest& effective) {
  std::int64_t gpu_count = count_required_gpus(effective);
  if (!effective.exclusive || !type.gres_known) return gpu_count;
  for (const GresRequest& requested : effective.request.gres) {
    if (requested.gres.name == "gpu") gpu_count = std::max(gpu_count, count_installed_gres(type, requested.gres));
  }
  return gpu_count;
}

Cpus compute_required_cpus(const NodeType& type, const EffectiveRequest& effective) {
  const bool has_min_cpus = effective.min_cpus_per_node.value <= count_eligible_cpus(type, effective);
  const Cpus min_cpus = has_min_cpus ? std::min(effective.min_cpus_per_node, Cpus{count_usable_cpus(type, effective)})
                                     : effective.min_cpus_per_node;
  const Cpus cpus_for_gpus =
      effective.cpus_per_gpu ? *effective.cpus_per_gpu * count_required_gpus(effective) : Cpus{0};
  return std::max({min_cpus, cpus_for_gpus, effective.cpus_per_task * effective.min_tasks_per_node});
}

MiB compute_reserved_memory(const NodeType& type, const EffectiveRequest& effective, MemoryRequest memory) {
  // If memory is not a scheduled resource, Slurm compares the unmultiplied amount with the node's memory.
  if (!effective.partition.counts_memory) return memory.per == Per::gpu ? MiB{0} : memory.amount;
  switch (memory.per) {
    case Per::cpu: {
      const std::int64_t allocation_unit = get_cpu_allocation_unit(type, effective);
      return memory.amount *
             (effective.exclusive
                  ? count_usable_cpus(type, effective)
                  : ceil_divide(compute_required_cpus(type, effective).value, allocation_unit) * allocation_unit);
    }
    case Per::task:
      return memory.amount * effective.min_tasks_per_node;
    case Per::gpu:
      return memory.amount * count_charged_gpus(type, effective);
    case Per::job:
      return effective.max_nodes == 1 ? memory.amount : MiB{0};
    case Per::node:
      break;
  }
  return memory.amount;
}

// How many CPUs, tasks or GPUs (`per`) the node's memory covers; `unbounded` if memory is not charged per `per`.
std::int64_t count_units_within_memory(const NodeType& type, const EffectiveRequest& effective, Per per) {
  const bool charged = effective.memory && effective.memory->per == per && effective.memory->amount > MiB{0};
  return charged && effective.partition.counts_memory ? type.memory.value / effective.memory->amount.value : unbounded;
}

std::int64_t count_allocatable_cpus(const NodeType& type, const EffectiveRequest& effective) {
  const std::int64_t allocation_unit = get_cpu_allocation_unit(type, effective);
  return std::min(count_usable_cpus(type, effective),
                  count_units_within_memory(type, effective, Per::cpu) / allocation_unit * allocation_unit);
}

// Calls `visitor` for each mismatch until it returns false. The cheapest checks come first.
template <typename Visitor>
bool visit_node_mismatches(const NodeType& type, const EffectiveRequest& effective, const Visitor& visitor) {
  using Kind = NodeMismatch::Kind;
  const Request& request = effective.request;
  const auto check_amount = [&](Kind kind, std::int64_t available, std::int64_t required, const Gres* gres = nullptr) {
    return available >= required || visitor(NodeMismatch{kind, available, required, gres});
  };
  const auto check_amount_if_known = [&](Kind kind, std::optional<std::int64_t> available,
                                         std::optional<std::int64_t> required) {
    return !available || !required || check_amount(kind, *available, *required);
  };
  const auto check_memory = [&] {
    const MiB reserved = effective.memory ? compute_reserved_memory(type, effective, *effective.memory) : MiB{0};
    return check_amount(Kind::memory, type.memory.value,
                        std::max(reserved, request.min_node_memory.value_or(MiB{0})).value);
  };
  const auto check_gres = [&](const GresRequest& requested) {
    return check_amount(Kind::gres, count_installed_gres(type, requested.gres),
                        get_min_gres_per_node(effective, requested), &requested.gres);
  };
  const auto check_constraint = [&](const NodeConstraint& constraint) {
    return constraint.may_match(type) || visitor(NodeMismatch{.kind = Kind::constraint, .constraint = &constraint});
  };
  return check_amount(Kind::cpus, count_usable_cpus(type, effective), compute_required_cpus(type, effective).value) &&
         check_memory() &&
         (!effective.exclusive ||
          check_amount(Kind::whole_node, effective.partition.max_cpus_per_node.value_or(type.cpus).value,
                       type.cpus.value)) &&
         (!type.scratch || !request.scratch ||
          check_amount(Kind::scratch, type.scratch->value, request.scratch->value)) &&
         check_amount_if_known(Kind::sockets, type.sockets, request.min_sockets) &&
         check_amount_if_known(Kind::cores, type.cores_per_socket, request.min_cores_per_socket) &&
         check_amount_if_known(Kind::threads, get_usable_threads_per_core(type, effective), request.threads_per_core) &&
         (request.preemptible.value_or(type.preemptible) == type.preemptible ||
          visitor(NodeMismatch{Kind::preemptible})) &&
         std::all_of(request.gres.begin(), request.gres.end(), check_gres) &&
         (request.gres.empty() || matches_gpu_traits(type.gpu, request.gpu) ||
          visitor(NodeMismatch{Kind::gpu_traits})) &&
         std::all_of(request.constraints.begin(), request.constraints.end(), check_constraint) &&
         (effective.choice == nullptr || check_constraint(*effective.choice));
}

}  // namespace

std::int64_t count_installed_gres(const NodeType& type, const Gres& requested) {
  if (!type.gres_known) return unbounded;
  std::int64_t count = 0;
  for (const Gres& gres : type.gres) {
    if (gres.name == requested.name &&
        (requested.type.empty() || gres.type == requested.type || gres.type == unknown_gres_type))
      count = std::min(count + gres.count, gres.max_count_per_job.value_or(unbounded));
  }
  return count;
}

MiB get_min_node_memory(const EffectiveRequest& effective) {
  const MiB memory_filter = effective.request.min_node_memory.value_or(MiB{0});
  if (!effective.memory || effective.memory->per == Per::gpu || effective.memory->per == Per::job) return memory_filter;
  const bool is_per_cpu = effective.memory->per == Per::cpu && effective.partition.counts_memory;
  const Cpus task_cpus = effective.cpus_per_task * effective.min_tasks_per_node;
  return std::max(memory_filter, effective.memory->amount * (is_per_cpu ? task_cpus.value : 1));
}

bool is_suitable(const NodeType& type, const EffectiveRequest& effective) {
  return visit_node_mismatches(type, effective, [](const NodeMismatch&) { return false; });
}

std::vector<NodeMismatch> find_node_mismatches(const NodeType& type, const EffectiveRequest& effective) {
  std::vector<NodeMismatch> mismatches;
  visit_node_mismatches(type, effective, [&](const NodeMismatch& mismatch) {
    mismatches.push_back(mismatch);
    return true;
  });
  return mismatches;
}

std::int64_t count_allocatable_gres(const NodeType& type, const EffectiveRequest& effective, const Gres& requested) {
  const std::int64_t count = count_installed_gres(type, requested);
  if (requested.name != "gpu") return count;
  const std::int64_t max_count_by_cpus = effective.cpus_per_gpu > Cpus{0}
                                             ? count_allocatable_cpus(type, effective) / effective.cpus_per_gpu->value
                                             : count;
  return std::min({count, max_count_by_cpus, count_units_within_memory(type, effective, Per::gpu)});
}

std::int64_t count_allocatable_task_cpus(const NodeType& type, const EffectiveRequest& effective) {
  std::int64_t max_tasks = std::min(count_units_within_memory(type, effective, Per::task),
                                    effective.request.tasks_per_node.value_or(unbounded));
  for (const GresRequest& requested : effective.request.gres) {
    if (requested.per == Per::task && requested.gres.count > 0) {
      max_tasks = std::min(max_tasks, count_allocatable_gres(type, effective, requested.gres) / requested.gres.count);
    }
  }
  const std::int64_t cpu_count =
      std::min(count_allocatable_cpus(type, effective), saturating_multiply(max_tasks, effective.cpus_per_task.value));
  return effective.requires_whole_tasks ? cpu_count - cpu_count % effective.cpus_per_task.value : cpu_count;
}

}  // namespace snugjob
