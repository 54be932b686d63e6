// Updates the statistics incrementally, in constant time per finished job.
#pragma once

#include <string>
#include <unordered_map>

#include "core/job/finished_job.hpp"
#include "core/predict/predictor.hpp"

namespace snugjob {

// Holds only the changed statistics, and reads the others from `previous`.
class StatsUpdater : public Predictor {
 public:
  using SerializedStats = std::unordered_map<StatsKey, std::string>;

  explicit StatsUpdater(const Predictor* previous = nullptr) : previous_(previous) {}

  // Jobs should be added in approximate order of end time.
  void add_job(const FinishedJob& job, const JobClass& job_class);

  void set_queue_counts(const std::string& user, StatsKey key, QueueCounts queue_counts);

  [[nodiscard]] bool read_bytes(const std::string& user, StatsKey key, std::span<char> buffer) const override;

  // Keyed by user name.
  [[nodiscard]] std::unordered_map<std::string, SerializedStats>& changed_stats() { return changed_stats_; }

 private:
  template <typename Stats>
  [[nodiscard]] Stats read_stats_or_default(const std::string& user, StatsKey key) const {
    Stats stats;
    read_stats(user, key, stats);
    return stats;
  }

  template <typename Stats>
  void write_stats(const std::string& user, StatsKey key, const Stats& stats);

  const Predictor* previous_;
  std::unordered_map<std::string, SerializedStats> changed_stats_;
};

// Counts the pending and running jobs of one class.
struct QueueCounter {
  std::int64_t pending = 0;
  std::int64_t running = 0;
  double start_time_sum = 0;  // over the running jobs

  [[nodiscard]] QueueCounts get_counts(double now) const;
};

}  // namespace snugjob
