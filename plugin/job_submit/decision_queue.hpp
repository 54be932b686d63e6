// A bounded, preallocated queue of decisions from the hooks to the TelemetryWriter, with counters for the metrics.
#pragma once

#include <array>
#include <chrono>
#include <mutex>
#include <vector>

#include "decision_log/entry.hpp"

namespace snugjob::plugin {

inline constexpr auto latency_bounds_us = std::to_array<std::int64_t>({5, 10, 20, 50, 100, 250, 1000, 10000});

// Cumulative since the plugin was loaded.
struct HookCounts {
  std::array<std::int64_t, reason_count> memory_reasons{};
  std::array<std::int64_t, reason_count> cpu_reasons{};
  std::int64_t rejected = 0;
  std::int64_t unsatisfiable_accepted = 0;
  std::int64_t dropped = 0;
  std::array<std::int64_t, latency_bounds_us.size() + 1> latency_buckets{};  // disjoint buckets; last is +Inf
  std::chrono::nanoseconds total_latency{0};
};

class DecisionQueue {
 public:
  // Several times the number of jobs that slurmctld can accept between two polls of the TelemetryWriter.
  static constexpr std::size_t capacity = 4096;

  DecisionQueue() { pending_.reserve(capacity); }

  // If the queue is full, `event` is counted and dropped.
  void push(DecisionEvent&& event, std::chrono::nanoseconds latency);

  // Swaps the pending events into `batch`, and reuses the storage of `batch` for the queue.
  void drain(std::vector<DecisionEvent>& batch);

  void count_dropped(std::int64_t decision_count);
  [[nodiscard]] HookCounts counts() const;

 private:
  mutable std::mutex mutex_;
  std::vector<DecisionEvent> pending_;
  HookCounts counts_;
};

}  // namespace snugjob::plugin
