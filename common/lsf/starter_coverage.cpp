#include "lsf/starter_coverage.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "core/annotations/stamp.hpp"
#include "lsf/options_to_job.hpp"

namespace snugjob::lsf {
namespace {

bool has_starter(const Queue& queue) { return find_starter_path(queue.job_starter).has_value(); }

// For a job without -W, volclava's bjobs shows the queue's maximum, although the default applies. A job that was
// lowered as protected had no such -W.
bool is_listed_limit_ambiguous(const JobOptions& options, const Queue* queue) {
  const auto stamp = find_stamp(options.description);
  return queue != nullptr && queue->default_run_limit < queue->max_run_limit &&
         parse_integer(options.run_seconds) == queue->max_run_limit.value && stamp && stamp->granted_memory &&
         stamp->limit_mode == LimitMode::lend;
}

// A job's -W overrides its profile's RUNLIMIT, which overrides its queue's default.
Seconds resolve_run_limit(const JobOptions& options, const Queue* queue, const QueueSnapshot& snapshot) {
  const auto seconds = parse_integer(options.run_seconds);
  if (seconds > 0 && !is_listed_limit_ambiguous(options, queue)) return {std::min(*seconds, unbounded)};
  const Queue* const profile = find_profile(snapshot, options.profile);
  if (profile != nullptr && profile->default_run_limit.value < unbounded) return profile->default_run_limit;
  return queue != nullptr ? queue->default_run_limit : Seconds{unbounded};
}

MiB compute_host_memory(const MemoryRequest& memory, std::int64_t local_slot_count, std::int64_t total_slot_count) {
  if (memory.per == Per::node) return memory.amount;
  const MiB product = memory.amount * local_slot_count;
  return memory.per == Per::job ? MiB{ceil_divide(product.value, std::max(local_slot_count, total_slot_count))}
                                : product;
}

}  // namespace

std::optional<std::string> find_starter_path(std::string_view job_starter) {
  const std::string_view path = trim(split_once(job_starter, ';').first);
  const bool is_starter = job_starter.contains(';') && path.starts_with('/') && std::ranges::none_of(path, is_space) &&
                          path.substr(path.rfind('/') + 1) == starter_file_name;
  return is_starter ? std::optional<std::string>(path) : std::nullopt;
}

void find_neighbors_without_starter(ClusterSnapshot& snapshot) {
  std::vector<const Queue*> neighbor_by_type(snapshot.hosts.size());
  for (const Queue& queue : snapshot.queues.queues) {
    if (has_starter(queue)) continue;
    for (const std::size_t index : find_queue_types(queue.name, snapshot.hosts)) neighbor_by_type[index] = &queue;
  }
  // A profile's JOB_STARTER replaces that of any queue.
  const auto profile = std::ranges::find_if(snapshot.queues.profiles, [](const Queue& candidate) {
    return !candidate.job_starter.empty() && !has_starter(candidate);
  });
  for (Queue& queue : snapshot.queues.queues) {
    queue.neighbor_without_starter =
        profile == snapshot.queues.profiles.end() ? "" : "application profile " + profile->name;
    for (const std::size_t index : find_queue_types(queue.name, snapshot.hosts)) {
      if (neighbor_by_type[index] != nullptr) queue.neighbor_without_starter = "queue " + neighbor_by_type[index]->name;
    }
  }
}

bool can_extend_run_limit(Seconds limit, const Queue& queue, const QueueSnapshot& snapshot) {
  return snapshot.can_modify_running_jobs && limit > Seconds{0} &&
         limit + std::max(limit, hours(1)) <= queue.max_run_limit;
}

void apply_starter_coverage(const JobOptions& options, const ClusterSettings& settings, const QueueSnapshot& snapshot,
                            Job& job) {
  const std::vector<const Queue*> queues = find_queues(snapshot, job.request.partitions);
  // The starter takes the original request from the stamp.
  const bool has_stamp = options.description.empty() ? settings.stamp_mode != StampMode::none
                                                     : find_stamp(options.description).has_value();
  job.has_starter = has_stamp && queues.size() >= std::max<std::size_t>(1, job.request.partitions.size()) &&
                    (options.profile.empty() || find_profile(snapshot, options.profile) != nullptr);
  for (const Queue* queue : queues) {
    if (!has_starter(*queue) || queue->is_remote || !queue->neighbor_without_starter.empty()) job.has_starter = false;
    const Seconds limit = resolve_run_limit(options, queue, snapshot);
    if (limit.value < unbounded && !can_extend_run_limit(limit, *queue, snapshot)) job.has_fixed_run_limit = true;
  }
}

JobClaim compute_job_claim(const BjobsEntry& entry, std::int64_t local_slot_count, const ClusterSettings& settings,
                           const QueueSnapshot& snapshot) {
  const std::vector<const Queue*> queues = find_queues(snapshot, {entry.options.queues});
  const Queue* const queue = queues.empty() ? nullptr : queues.front();
  const Request request = to_job(entry.options, settings, Catalog{}).request;
  const MemoryRequest default_memory{queue != nullptr ? queue->default_memory : MiB{0},
                                     settings.reserve_per.value_or(Per::node)};
  const std::int64_t slot_count = get_cpu_count(request).value;
  JobClaim claim{.memory = compute_host_memory(request.memory.value_or(default_memory), local_slot_count, slot_count)};

  const auto stamp = find_stamp(entry.options.description);
  if (stamp && stamp->requested_memory && stamp->granted_memory && stamp->limit_mode == LimitMode::lend) {
    const std::int64_t requested_slot_count = stamp->granted_cpus ? stamp->requested_cpus.value : local_slot_count;
    const MiB requested = compute_host_memory(*stamp->requested_memory, requested_slot_count, requested_slot_count);
    claim.is_lowered = requested > claim.memory;
    claim.memory = std::max(claim.memory, requested);
  }
  if (const Seconds limit = resolve_run_limit(entry.options, queue, snapshot);
      limit.value < unbounded && limit.value > 0)
    claim.run_limit = {limit, entry.run_limit_host};
  if (queue != nullptr && is_listed_limit_ambiguous(entry.options, queue))
    claim.listed_run_limit = queue->max_run_limit;
  return claim;
}

}  // namespace snugjob::lsf
