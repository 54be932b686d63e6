#include "core/annotations/original_request.hpp"

#include <algorithm>
#include <utility>

namespace snugjob {
namespace {

// `allocated_cpus` may have been rounded up to whole cores, so only whole tasks count.
std::int64_t count_tasks(const Stamp& stamp, Cpus allocated_cpus) {
  return std::max<std::int64_t>(1, allocated_cpus.value / stamp.granted_cpus.value_or(stamp.requested_cpus).value);
}

// If `original` is larger, raises `requested` to it and stores the amount that the job ran with in `granted`.
template <typename Amount>
void restore_amount(std::optional<Amount>& requested, std::optional<Amount>& granted, Amount original) {
  if (requested >= original) return;
  granted = std::exchange(requested, original);
}

}  // namespace

Request get_original_request(Request request, const Stamp& stamp) {
  if (stamp.requested_memory) request.memory = stamp.requested_memory;
  if (stamp.granted_cpus) request.cpus_per_task = stamp.requested_cpus;
  return request;
}

std::optional<MiB> get_requested_node_memory(const Stamp& stamp, Cpus allocated_cpus) {
  if (!stamp.requested_memory) return {};
  const auto [amount, per] = *stamp.requested_memory;
  if (per == Per::node) return amount;
  if (per != Per::cpu) return {};
  return amount *
         (stamp.granted_cpus ? stamp.requested_cpus * count_tasks(stamp, allocated_cpus) : allocated_cpus).value;
}

// The granted amounts come from the scheduler, because `stamp` may have been rewritten for a later attempt.
void restore_request(FinishedJob& job, const Stamp& stamp) {
  job.identity.hints = stamp.hints;
  job.reason = stamp.reason;
  const std::int64_t task_count = count_tasks(stamp, job.requested_cpus.value_or(Cpus{1}));
  restore_amount(job.requested_cpus, job.granted_cpus, stamp.requested_cpus * task_count);
  if (!stamp.requested_memory) return;
  const Request request{.min_nodes = job.node_count, .task_count = task_count, .cpus_per_task = stamp.requested_cpus};
  restore_amount(job.requested_memory, job.granted_memory, get_total_memory(request, *stamp.requested_memory));
}

MemoryRequest get_full_memory_request(MiB node_memory, Per per, Cpus cpus) {
  return {per == Per::cpu ? MiB{ceil_divide(node_memory.value, cpus.value)} : node_memory, per};
}

std::optional<MemoryRequest> get_full_memory_request(const Stamp& stamp) {
  const auto& requested = stamp.requested_memory;
  if (!requested || requested->per != Per::cpu || !stamp.granted_cpus) return requested;
  return get_full_memory_request(requested->amount * stamp.requested_cpus.value, Per::cpu, *stamp.granted_cpus);
}

std::optional<MemoryRequest> get_granted_memory_request(const Stamp& stamp) {
  if (!stamp.requested_memory) return {};
  return MemoryRequest{stamp.granted_memory.value_or(stamp.requested_memory->amount), stamp.requested_memory->per};
}

bool was_edited_by_owner(const MemoryRequest& current, const Stamp& stamp) {
  const auto granted = get_granted_memory_request(stamp);
  return granted && current.per == granted->per && current.amount != granted->amount &&
         current.amount != stamp.previous_memory;
}

}  // namespace snugjob
