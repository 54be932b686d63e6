#include "lsf/job_limits.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "lsf/requirement/requirement.hpp"

namespace snugjob::lsf {
namespace {

bool may_reserve_per_task(const ClusterSettings& settings) {
  return settings.reserve_per.value_or(Per::task) == Per::task;
}

bool exceeds_maximum(const Request& request, const Queue& queue) {
  return get_cpu_count(request).value > queue.max_tasks ||
         (request.memory && request.memory->amount > queue.max_memory);
}

bool depends_on_slot_count(const JobOptions& options, const ClusterSettings& settings, const Request& request,
                           const Queue& queue) {
  // With fewer slots, a per-task amount rises towards the job's total.
  const bool may_exceed_max_memory =
      request.memory && request.memory->per == Per::cpu && get_total_memory(request) > queue.max_memory;
  return queue.min_tasks > 1 || may_exceed_max_memory || (queue.has_memory_limit && options.memory_limit.empty()) ||
         (queue.has_default_memory && !request.memory && may_reserve_per_task(settings));
}

}  // namespace

void count_slots_as_tasks(Request& request) {
  request.task_count = get_cpu_count(request).value;
  request.cpus_per_task.reset();
  if (request.memory && request.memory->per == Per::cpu) request.memory->per = Per::task;
}

void apply_queue_limits(const JobOptions& options, const ClusterSettings& settings, const QueueSnapshot& snapshot,
                        Job& job) {
  Request& request = job.request;
  std::vector<const Queue*> queues = find_queues(snapshot, request.partitions);
  // The RES_REQ of an unknown queue may reserve memory for each task.
  bool keeps_slots = queues.size() < std::max<std::size_t>(1, request.partitions.size()) && !request.memory &&
                     may_reserve_per_task(settings);
  if (!options.profile.empty()) {
    const Queue* const profile = find_profile(snapshot, options.profile);
    profile == nullptr ? void(keeps_slots = true) : queues.push_back(profile);
  }
  for (const Queue* queue : queues) {
    if (exceeds_maximum(request, *queue)) job.rewritable = false;
    keeps_slots = keeps_slots || depends_on_slot_count(options, settings, request, *queue);
  }
  if (keeps_slots && request.cpus_per_task) count_slots_as_tasks(request);
}

bool is_covered_by_memory_limit(const JobOptions& options, const ClusterSettings& settings,
                                std::optional<MiB> required_memory) {
  if (options.memory_limit.empty()) return true;
  const std::string_view text = split_once(options.memory_limit, '!').first;
  auto limit_mib = parse_size(text, settings.unit_mib);
  if (settings.is_limit_per_task || !limit_mib || !required_memory) return false;
  // Where LSF_UNIT_FOR_LIMITS is unset, rusage is in MB but -M is in KB. No other reading explains such a ratio.
  constexpr double max_plausible_ratio = 16;
  if (parse_double(text) && settings.unit_mib == 1 && *limit_mib > required_memory->to_double() * max_plausible_ratio)
    *limit_mib /= 1024;
  return round_up_mib(*limit_mib) >= *required_memory;
}

// Prediction::max_peak is unset if a run reached its request, as one does whose limit is a multiple of -M.
bool would_lower_memory_limit(const JobOptions& options, const ClusterSettings& settings, const Decision& decision) {
  if (!decision.new_cpus_per_task || options.memory_limit.empty()) return false;
  const std::optional<MiB> max_peak = decision.prediction ? decision.prediction->max_peak : std::nullopt;
  return !max_peak || !is_covered_by_memory_limit(options, settings, std::max(max_peak, decision.memory.requested));
}

}  // namespace snugjob::lsf
