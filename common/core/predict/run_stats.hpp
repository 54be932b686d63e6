// The model's state: one ClassStats per user and class, and one UserStats per user. The published model stores these
// structs as raw bytes, so a change to their layout or meaning requires a new `model_format_version`.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/units.hpp"
#include "core/classify/job_class.hpp"

namespace snugjob {

// Stores a positive amount as its log2, rounded up to a multiple of 1 / Steps. A code of 0 means unknown.
template <typename Code, int Steps>
struct LogQuantized {
  Code code = 0;

  static LogQuantized quantize(std::optional<double> to_amount);
  [[nodiscard]] bool is_known() const { return code != 0; }
  [[nodiscard]] float to_log2() const { return static_cast<float>(code - 1) / Steps; }
  [[nodiscard]] double to_amount() const;
  // to_amount() for each code. A loop over runs would otherwise spend most of its time in std::exp2.
  static const std::vector<float>& get_amounts();
  auto operator<=>(const LogQuantized&) const = default;
};

using LogQuantized16 = LogQuantized<std::uint16_t, 1024>;
using LogQuantized8 = LogQuantized<std::uint8_t, 12>;

enum class RunOutcome : std::uint8_t {
  succeeded,
  failed,  // or cancelled or requeued; as for timed_out, the peak is only a lower bound
  timed_out,
  killed,  // out of memory: the job required more than its peak
};

// A job's task, request and input size, quantized for comparison with past runs.
struct JobTraits {
  std::uint16_t task_hash = 0;
  LogQuantized16 requested_mib;
  LogQuantized16 input_bytes;

  static JobTraits make(const JobClass& job_class, std::optional<MiB> requested_mib,
                        std::optional<std::int64_t> input_bytes);
};

struct Run {
  static constexpr int mean_cpu_steps = 254;
  static constexpr int peak_cpu_steps = 63;

  JobTraits traits;
  LogQuantized16 peak_mib;
  LogQuantized8 seconds;
  LogQuantized8 requested_cpus;
  std::uint8_t mean_cpu = 0;                   // 1 + mean usage in 1/254 of requested_cpus; 0: unknown
  std::uint8_t peak_cpu : 6 = peak_cpu_steps;  // peak usage in 1/63 of requested_cpus
  RunOutcome outcome : 2 = RunOutcome::succeeded;
};

// The pending and running jobs of a class at the collector's last poll.
struct QueueCounts {
  std::uint16_t pending = 0;
  std::uint16_t running = 0;
  LogQuantized8 mean_elapsed_seconds;  // of the running jobs

  bool operator==(const QueueCounts&) const = default;
};

struct ClassStats {
  static constexpr std::size_t max_run_count = 128;
  static constexpr int ratio_steps = 255;

  std::uint32_t max_request_mib = 0;
  std::uint32_t last_end_time = 0;  // seconds since the epoch
  std::uint32_t last_kill_time = 0;
  [[no_unique_address]] QueueCounts queue_counts;  // 5 bytes: the next member is stored in its tail padding
  std::uint8_t mean_to_peak_ratio = 0;             // of memory in recent runs, in 1 / ratio_steps; 0: unknown
  std::uint8_t successes_to_clear_kill = 0;        // counts only jobs submitted after last_kill_time
  std::uint8_t peak_jump = 0;  // recent rise of a peak over the previous maximum, in 0.01 log2 units
  std::uint32_t run_count = 0;
  std::array<Run, max_run_count> run_buffer;  // oldest first; only run_count are stored

  [[nodiscard]] std::span<const Run> get_runs() const {
    return {run_buffer.data(), std::min<std::size_t>(run_count, max_run_count)};
  }
  [[nodiscard]] std::int64_t count_successful_runs() const;
  [[nodiscard]] std::size_t get_stored_size() const {
    return offsetof(ClassStats, run_buffer) + get_runs().size_bytes();
  }
};

// An exponentially weighted mean. Each add() scales the earlier weights by 1 - 1 / window.
struct DecayingMean {
  float mean = 0;
  float weight = 0;

  void add(double value, double window);
  [[nodiscard]] float get_smoothed_mean(float prior, float prior_weight) const;
};

struct UserStats {
  DecayingMean requested_mib;  // per job, as are the next three
  DecayingMean requested_mib_seconds;
  DecayingMean used_mib_seconds;
  DecayingMean baseline_waste;  // MiB-seconds wasted by a size of 1.25 times the class's maximum peak
  DecayingMean peak_change;     // log2 change between consecutive peaks, in classes with few runs
  DecayingMean jump_rate;       // fraction of those peaks over 0.5 log2 units above the previous maximum
  DecayingMean kill_rate;       // fraction of jobs that were OOM-killed because they were lowered
  std::uint32_t class_count = 0;

  [[nodiscard]] static std::size_t get_stored_size() { return sizeof(UserStats); }
};

// With 12 or more classes, peak_change and jump_rate show reliably how well one run predicts the next.
inline bool has_enough_classes(const UserStats& user_stats) { return user_stats.class_count >= 12; }
inline std::int64_t get_min_run_count(const UserStats& user_stats) { return has_enough_classes(user_stats) ? 1 : 3; }

static_assert(sizeof(Run) == 12 && sizeof(ClassStats) == 24 + 12 * ClassStats::max_run_count &&
              offsetof(ClassStats, mean_to_peak_ratio) == 17 && sizeof(UserStats) == 60);

// Identifies a ClassStats, or the UserStats, within one user's statistics.
using StatsKey = std::uint64_t;
inline constexpr StatsKey user_stats_key = 0;
inline constexpr StatsKey unclassified_runs_key = 1;  // the jobs that have no class
inline constexpr StatsKey long_runs_key = 2;  // the long ones among those, and among the first runs of each class

// Returns the class's keys, most specific first: each drops the last remaining attribute. Empty if there is no class.
std::vector<StatsKey> make_class_keys(const JobClass& job_class);

// Returns the key of the ClassStats that holds the first run of each step of the workflow.
std::optional<StatsKey> make_workflow_key(const JobClass& job_class);

}  // namespace snugjob
