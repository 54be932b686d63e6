#include "job_submit/decision_queue.hpp"

#include <algorithm>
#include <utility>

namespace snugjob::plugin {

void DecisionQueue::push(DecisionEvent&& event, std::chrono::nanoseconds latency) {
  const Decision& decision = event.decision;
  const auto is_exceeded = [&](std::int64_t bound_us) { return latency > std::chrono::microseconds(bound_us); };
  const std::scoped_lock lock(mutex_);
  ++counts_.latency_buckets.at(std::ranges::count_if(latency_bounds_us, is_exceeded));
  counts_.total_latency += latency;
  ++counts_.memory_reasons.at(std::to_underlying(decision.memory.reason));
  ++counts_.cpu_reasons.at(std::to_underlying(decision.cpus.reason));
  if (decision.rejection) ++(decision.rejected ? counts_.rejected : counts_.unsatisfiable_accepted);
  if (pending_.size() < capacity) {
    pending_.push_back(std::move(event));
  } else {
    ++counts_.dropped;
  }
}

void DecisionQueue::drain(std::vector<DecisionEvent>& batch) {
  batch.clear();
  batch.reserve(capacity);
  const std::scoped_lock lock(mutex_);
  pending_.swap(batch);
}

void DecisionQueue::count_dropped(std::int64_t decision_count) {
  const std::scoped_lock lock(mutex_);
  counts_.dropped += decision_count;
}

HookCounts DecisionQueue::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

}  // namespace snugjob::plugin
