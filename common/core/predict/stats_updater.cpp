#include "core/predict/stats_updater.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace snugjob {
namespace {

constexpr std::uint8_t successes_required_after_kill = 10;
constexpr std::size_t max_runs_in_new_class = 8;
constexpr double min_useful_mib = 128;

// Which runs are stored under long_runs_key. Short runs and large classes would evict the runs that hold most
// resources.
constexpr Seconds min_long_run_duration = minutes(10);
constexpr std::uint32_t max_long_runs_per_class = 3;

template <typename Integer>
Integer clamp_to_integer(double value) {
  return static_cast<Integer>(std::clamp<double>(value, 0, std::numeric_limits<Integer>::max()));
}

std::uint8_t quantize_fraction(double fraction, int step_count) {
  return clamp_to_integer<std::uint8_t>(std::ceil(std::min(fraction, 1.0) * step_count));
}

void set_cpu_usage(const FinishedJob& job, Run& run) {
  const double requested_cpus = std::max(job.requested_cpus.value_or(Cpus{1}), Cpus{1}).to_double();
  run.requested_cpus = LogQuantized8::quantize(requested_cpus);
  if (!job.mean_cpus) return;
  run.mean_cpu = 1 + quantize_fraction(*job.mean_cpus / requested_cpus, Run::mean_cpu_steps);
  if (job.cpu_profile.empty() || job.node_count != 1) return;
  // A job that saturated its granted CPUs might have used more, so its peak_cpu stays at the maximum. A job that
  // exceeded them was lent CPUs, up to its request.
  const double peak_cpus = *std::ranges::max_element(job.cpu_profile);
  const double granted_cpus = job.granted_cpus ? job.granted_cpus->to_double() : requested_cpus;
  if (peak_cpus < 0.9 * granted_cpus || peak_cpus > 1.1 * granted_cpus) {
    run.peak_cpu = quantize_fraction(peak_cpus / requested_cpus, Run::peak_cpu_steps) & Run::peak_cpu_steps;
  }
}

RunOutcome get_run_outcome(const FinishedJob& job) {
  if (job.outcome == Outcome::out_of_memory || job.killed_by_lowering) return RunOutcome::killed;
  // A program whose allocation fails often exits with an error before the scheduler kills it.
  const bool was_near_lowered_limit = job.granted_memory && job.peak_memory &&
                                      job.granted_memory < job.requested_memory &&
                                      job.peak_memory->to_double() >= 0.8 * job.granted_memory->to_double();
  if (job.outcome == Outcome::failed && was_near_lowered_limit) return RunOutcome::killed;
  if (job.outcome == Outcome::timed_out) return RunOutcome::timed_out;
  return job.outcome == Outcome::completed ? RunOutcome::succeeded : RunOutcome::failed;
}

Run make_run(const FinishedJob& job, const JobClass& job_class) {
  Run run{.traits = JobTraits::make(job_class, job.requested_memory, job.identity.hints.input_bytes),
          .seconds = LogQuantized8::quantize(job.end_time - job.start_time)};
  run.outcome = get_run_outcome(job);
  const bool killed = run.outcome == RunOutcome::killed;
  // Sampling misses the spike before an OOM kill, and page cache masks the required memory. In both cases the limit is
  // used as the peak.
  const std::optional<MiB> limit = job.granted_memory ? job.granted_memory : job.requested_memory;
  const std::optional<MiB> peak = killed || job.peak_at_limit ? std::max(job.peak_memory, limit) : job.peak_memory;
  if (peak > MiB{0}) run.peak_mib = LogQuantized16::quantize(peak->to_double());
  set_cpu_usage(job, run);
  return run;
}

LogQuantized16 find_max_peak(const ClassStats& stats) {
  LogQuantized16 max_peak;
  for (const Run& run : stats.get_runs()) max_peak.code = std::max(max_peak.code, run.peak_mib.code);
  return max_peak;
}

// Peaks below 128 MiB (log2 = 7) are clamped, so changes among them are ignored.
float compute_log2_increase(LogQuantized16 from, LogQuantized16 to) {
  return std::max(to.to_log2(), 7.0F) - std::max(from.to_log2(), 7.0F);
}

void update_user_stats(const FinishedJob& job, const Run& run, const ClassStats& class_stats, UserStats& user_stats) {
  if (class_stats.run_count == 0) ++user_stats.class_count;
  if (!run.peak_mib.is_known() || !job.requested_memory) return;
  constexpr double long_window = 50'000;
  constexpr double short_window = 100;
  const LogQuantized16 max_peak = find_max_peak(class_stats);
  const double request_mib = job.requested_memory->to_double();
  const double peak = std::min(run.peak_mib.to_amount(), request_mib);
  const double baseline_size =
      max_peak.is_known() ? std::min(request_mib, std::max(min_useful_mib, 1.25 * max_peak.to_amount())) : request_mib;
  const double seconds = std::max(job.end_time - job.start_time, 0.1);
  user_stats.kill_rate.add(job.killed_by_lowering ? 1 : 0, long_window / 5);
  user_stats.requested_mib.add(request_mib, long_window);
  user_stats.requested_mib_seconds.add(request_mib * seconds, long_window);
  user_stats.used_mib_seconds.add(std::max(peak, min_useful_mib) * seconds, long_window);
  user_stats.baseline_waste.add((baseline_size >= peak ? baseline_size - peak : baseline_size) * seconds, long_window);
  if (class_stats.run_count == 0 || class_stats.run_count > max_runs_in_new_class ||
      !class_stats.get_runs().back().peak_mib.is_known())
    return;
  user_stats.peak_change.add(
      std::min(std::abs(compute_log2_increase(class_stats.get_runs().back().peak_mib, run.peak_mib)), 2.0F),
      short_window);
  user_stats.jump_rate.add(compute_log2_increase(max_peak, run.peak_mib) > 0.5F ? 1 : 0, short_window);
}

// A moving average, in which a run has the weight of its duration against three times that of the previous run.
void update_mean_to_peak_ratio(const FinishedJob& job, const Run& run, ClassStats& stats) {
  if (!job.mean_memory || !job.peak_memory || *job.peak_memory <= MiB{0} || run.outcome != RunOutcome::succeeded)
    return;
  const double steps =
      std::min(1.0, job.mean_memory->to_double() / job.peak_memory->to_double()) * ClassStats::ratio_steps;
  double weight = 1;
  if (stats.mean_to_peak_ratio != 0 && stats.run_count > 0)
    weight = run.seconds.to_amount() / (run.seconds.to_amount() + 3 * stats.get_runs().back().seconds.to_amount());
  const double average = std::lerp(static_cast<double>(stats.mean_to_peak_ratio), steps, weight);
  stats.mean_to_peak_ratio = clamp_to_integer<std::uint8_t>(std::max(1.0, std::round(average)));
}

void add_run(const FinishedJob& job, const Run& run, ClassStats& stats) {
  const auto request_mib = clamp_to_integer<std::uint32_t>(job.requested_memory.value_or(MiB{}).to_double());
  stats.max_request_mib = std::max(stats.max_request_mib, request_mib);
  // A job over 7 days older than last_end_time comes from a late import, and must not evict recent runs.
  if (job.end_time + days(7).to_double() < stats.last_end_time) {
    if (stats.run_count == ClassStats::max_run_count) return;
    std::shift_right(stats.run_buffer.begin(), stats.run_buffer.begin() + ++stats.run_count, 1);
    stats.run_buffer.front() = run;
    return;
  }
  if (const LogQuantized16 max_peak = find_max_peak(stats); max_peak.is_known()) {
    const float peak_jump = 100 * std::min(compute_log2_increase(max_peak, run.peak_mib), 2.0F);
    stats.peak_jump = clamp_to_integer<std::uint8_t>(std::max(0.98F * static_cast<float>(stats.peak_jump), peak_jump));
  }
  update_mean_to_peak_ratio(job, run, stats);
  stats.last_end_time = std::max(stats.last_end_time, clamp_to_integer<std::uint32_t>(job.end_time));
  if (run.outcome == RunOutcome::killed) {
    stats.last_kill_time = std::max(stats.last_kill_time, clamp_to_integer<std::uint32_t>(job.end_time));
    stats.successes_to_clear_kill = successes_required_after_kill;
  } else if (run.outcome == RunOutcome::succeeded && stats.successes_to_clear_kill > 0 &&
             job.submit_time >= stats.last_kill_time) {
    --stats.successes_to_clear_kill;
  }
  if (stats.run_count == ClassStats::max_run_count)
    std::shift_left(stats.run_buffer.begin(), stats.run_buffer.begin() + stats.run_count--, 1);
  stats.run_buffer[stats.run_count++] = run;
}

}  // namespace

template <typename Stats>
void StatsUpdater::write_stats(const std::string& user, StatsKey key, const Stats& stats) {
  changed_stats_[user][key].assign(reinterpret_cast<const char*>(&stats), stats.get_stored_size());
}

bool StatsUpdater::read_bytes(const std::string& user, StatsKey key, std::span<char> buffer) const {
  if (const auto user_entry = changed_stats_.find(user); user_entry != changed_stats_.end()) {
    if (const auto stats_entry = user_entry->second.find(key); stats_entry != user_entry->second.end()) {
      return stats_entry->second.copy(buffer.data(), buffer.size()) > 0;
    }
  }
  return previous_ != nullptr && previous_->read_bytes(user, key, buffer);
}

void StatsUpdater::add_job(const FinishedJob& job, const JobClass& job_class) {
  const std::string& user = job.identity.user;
  std::vector<StatsKey> keys = make_class_keys(job_class);
  const Run run = make_run(job, job_class);
  if (job_class.engine == Engine::pilot || user.empty() || (!run.peak_mib.is_known() && run.mean_cpu == 0)) return;

  const auto add_run_and_write = [&](StatsKey key, ClassStats& stats) {
    add_run(job, run, stats);
    write_stats(user, key, stats);
  };
  const bool has_class = !keys.empty();
  if (!has_class) keys.push_back(unclassified_runs_key);
  ClassStats broadest_stats = read_stats_or_default<ClassStats>(user, keys.back());
  if (has_class) {
    UserStats user_stats = read_stats_or_default<UserStats>(user, user_stats_key);
    update_user_stats(job, run, broadest_stats, user_stats);
    write_stats(user, user_stats_key, user_stats);
  }

  const std::uint32_t earlier_run_count = broadest_stats.run_count;
  add_run_and_write(keys.back(), broadest_stats);
  keys.pop_back();
  if (const auto workflow_key = make_workflow_key(job_class); workflow_key && has_class && earlier_run_count == 0)
    keys.push_back(*workflow_key);
  if (job.end_time - job.start_time >= min_long_run_duration.to_double() &&
      (!has_class || earlier_run_count < max_long_runs_per_class))
    keys.push_back(long_runs_key);
  for (const StatsKey key : keys) {
    ClassStats stats = read_stats_or_default<ClassStats>(user, key);
    add_run_and_write(key, stats);
  }
}

void StatsUpdater::set_queue_counts(const std::string& user, StatsKey key, QueueCounts queue_counts) {
  ClassStats stats = read_stats_or_default<ClassStats>(user, key);
  if (std::exchange(stats.queue_counts, queue_counts) != queue_counts) write_stats(user, key, stats);
}

QueueCounts QueueCounter::get_counts(double now) const {
  QueueCounts queue_counts{clamp_to_integer<std::uint16_t>(static_cast<double>(pending)),
                           clamp_to_integer<std::uint16_t>(static_cast<double>(running))};
  if (running == 0) return queue_counts;
  // Rounded to a power of two, so that elapsed time alone rarely forces the model to be republished.
  const double seconds = std::max(1.0, now - start_time_sum / static_cast<double>(running));
  queue_counts.mean_elapsed_seconds = LogQuantized8::quantize(std::exp2(std::round(std::log2(seconds))));
  return queue_counts;
}

}  // namespace snugjob
