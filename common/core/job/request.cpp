#include "core/job/request.hpp"

#include <algorithm>

namespace snugjob {

std::int64_t get_task_count(const Request& request) {
  const std::int64_t implied_task_count =
      saturating_multiply(request.min_nodes.value_or(1), request.tasks_per_node.value_or(1));
  return std::max<std::int64_t>(1, request.task_count.value_or(implied_task_count));
}

Cpus get_cpu_count(const Request& request) {
  return std::max(request.cpus_per_task.value_or(Cpus{1}) * get_task_count(request),
                  request.min_cpus_per_node.value_or(Cpus{1}) * request.min_nodes.value_or(1));
}

bool is_single_node(const Request& request) {
  const bool needs_one_node = request.min_nodes <= 1 && get_task_count(request) <= request.tasks_per_node.value_or(1);
  return request.components.empty() && (request.max_nodes == 1 || (needs_one_node && !request.max_nodes));
}

bool has_gpu_request(const Request& request) {
  return std::ranges::any_of(request.gres, [](const GresRequest& requested) {
    return requested.gres.count > 0 &&
           (requested.gres.name == "gpu" || requested.gres.name == "mps" || requested.gres.name == "shard");
  });
}

bool has_gres_per(const Request& request, Per per) {
  return std::ranges::contains(request.gres, per, &GresRequest::per);
}

bool has_surplus_tasks(const Request& request) {
  return request.strict_tasks_per_node &&
         request.task_count >
             saturating_multiply(request.max_nodes.value_or(unbounded), request.tasks_per_node.value_or(unbounded));
}

std::int64_t get_unit_count(const Request& request, Per per) {
  const auto count_units = [&](Per unit) -> std::int64_t {
    if (unit == Per::node) {
      const std::int64_t tasks_per_node = std::max<std::int64_t>(1, request.tasks_per_node.value_or(unbounded));
      return std::max<std::int64_t>(1,
                                    request.min_nodes.value_or(ceil_divide(get_task_count(request), tasks_per_node)));
    }
    if (unit == Per::cpu) return get_cpu_count(request).value;
    return unit == Per::task ? get_task_count(request) : 1;
  };
  if (per != Per::gpu) return count_units(per);
  std::int64_t gpu_count = 0;
  for (const GresRequest& requested : request.gres) {
    if (requested.gres.name == "gpu")
      gpu_count = std::max(gpu_count, saturating_multiply(requested.gres.count, count_units(requested.per)));
  }
  return gpu_count;
}

MiB get_total_memory(const Request& request, const MemoryRequest& memory) {
  return memory.amount * get_unit_count(request, memory.per);
}

std::optional<MiB> get_total_memory(const Request& request) {
  return request.memory ? std::optional(get_total_memory(request, *request.memory)) : std::nullopt;
}

}  // namespace snugjob
