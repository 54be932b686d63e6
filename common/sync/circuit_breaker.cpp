#include "sync/circuit_breaker.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "base/strings.hpp"
#include "sync/class_breaker.hpp"

namespace snugjob {
namespace {

constexpr std::string_view resume_time_key = "resumed_s";
constexpr std::string_view kill_check_due_key = "kill_check_due";
constexpr std::string_view class_check_row_key = "class_check_row";

void add_suspension(std::vector<Suspension>& suspensions, Suspension added) {
  const auto is_same = [&](const Suspension& existing) {
    return existing.partition == added.partition && existing.node == added.node && !existing.class_hash;
  };
  if (std::ranges::none_of(suspensions, is_same)) suspensions.push_back(std::move(added));
}

// The guard writes a usage report for every job that exits normally or is OOM-killed. Other outcomes are ignored,
// because such a job may never have been launched.
bool has_run_unguarded(const ListedJob& listed_job) {
  if (listed_job.outcome != Outcome::completed && listed_job.outcome != Outcome::out_of_memory) return false;
  const auto& stamp = listed_job.annotations.stamp;
  return stamp && stamp->limit_mode == LimitMode::lend && stamp->granted_memory && !listed_job.annotations.usage_report;
}

void check_lending_failures(const std::vector<ListedJob>& queue, double since, std::vector<Suspension>& suspensions) {
  for (const ListedJob& listed_job : queue) {
    const auto failure = listed_job.annotations.get_lending_failure();
    if (!failure || failure->cause != LendingFailure::Cause::cannot_lend) continue;
    // Slurm resets the submit time when it requeues a job.
    if ((failure->requeued ? listed_job.submit_time : listed_job.start_time) <= since) continue;
    const std::string reason =
        std::format("the guard on {} could not lend to job {}", sanitize_text(failure->node), listed_job.id);
    for (const std::string& partition : listed_job.job.request.partitions)
      add_suspension(suspensions, {partition, "", reason});
  }
}

// A later usage report from the same node ends the suspension, so that one lost report does not suspend a partition
// permanently.
void check_unguarded_nodes(const std::vector<ListedJob>& queue, double since, std::vector<Suspension>& suspensions) {
  std::map<std::string, double> last_report_times;
  for (const ListedJob& listed_job : queue) {
    if (listed_job.outcome != Outcome::completed || !listed_job.annotations.usage_report) continue;
    last_report_times[listed_job.nodes] = std::max(last_report_times[listed_job.nodes], listed_job.end_time);
  }
  std::vector<Suspension> unguarded;
  for (const ListedJob& listed_job : queue) {
    const auto last_report_time = last_report_times.find(listed_job.nodes);
    if (!has_run_unguarded(listed_job) || listed_job.end_time <= since ||
        (last_report_time != last_report_times.end() && last_report_time->second > listed_job.end_time))
      continue;
    unguarded.push_back(
        {join(listed_job.job.request.partitions, ","), listed_job.nodes,
         std::format("job {} was lowered, and ran on {} without the guard", listed_job.id, listed_job.nodes)});
  }
  std::erase_if(suspensions, [&](const Suspension& existing) {
    return last_report_times.contains(existing.node) &&
           std::ranges::count(unguarded, existing.node, &Suspension::node) == 0;
  });
  for (Suspension& suspension : unguarded) add_suspension(suspensions, std::move(suspension));
}

// A suspended class counts as one kill, so that one user's jobs do not suspend a partition but a common fault does.
void check_kill_budget(const History& history, double since, const Config& site_config,
                       std::vector<Suspension>& suspensions) {
  const SyncConfig& config = site_config.sync;
  std::set<std::optional<std::uint64_t>> counted_classes;
  struct KillCounts {
    std::int64_t lowered_count = 0;
    std::int64_t killed_count = 0;
  };
  std::map<std::string, KillCounts> counts_by_partition;
  history.for_each_job(history.get_last_row_id() - max_breaker_rows, [&](const FinishedJob& job) {
    if (job.end_time <= since || !(job.granted_memory || job.killed_by_lowering)) return;
    if (job.killed_by_lowering) {
      const std::optional hash = hash_user_class(job, site_config);
      if (std::ranges::contains(suspensions, hash, &Suspension::class_hash) && !counted_classes.insert(hash).second)
        return;
    }
    ++counts_by_partition[job.partition].lowered_count;
    counts_by_partition[job.partition].killed_count += int{job.killed_by_lowering};
  });
  for (const auto& [partition, counts] : counts_by_partition) {
    const double max_kills = config.kill_budget * static_cast<double>(counts.lowered_count);
    if (counts.killed_count <= config.tolerated_kill_count || static_cast<double>(counts.killed_count) <= max_kills)
      continue;
    add_suspension(
        suspensions,
        {partition, "",
         std::format("{} of {} lowered jobs ran out of memory within a day, exceeding sync.kill_budget ({:g}%)",
                     counts.killed_count, counts.lowered_count, 100 * config.kill_budget)});
  }
}

}  // namespace

std::vector<std::string> update_suspensions(const std::vector<ListedJob>& queue, History& history, bool has_new_kills,
                                            const Config& config, Seconds now) {
  std::vector<Suspension> previous;
  try {
    previous = read_suspensions(config.state_dir);
  } catch (const InputError& error) {
    return {to_string(Suspension{.reason = error.what()})};
  } catch (const SystemError& error) {
    // The file may be intact, so `sync --resume`, which would discard its suspensions, is not suggested.
    if (has_new_kills) history.set_metadata(kill_check_due_key, 1);
    return {std::format("cannot update the suspensions, retrying in the next cycle: {}", error.what())};
  }
  std::vector<Suspension> updated = previous;
  const Seconds resume_time{history.get_metadata(resume_time_key).value_or(0)};
  const double since = std::max(resume_time, now - days(1)).to_double();
  const std::int64_t last_checked_row = history.get_metadata(class_check_row_key).value_or(0);
  std::vector<std::string> warnings =
      check_failing_classes(history, last_checked_row, resume_time.to_double(), config, updated);
  // LSF has no guard, and there the annotations are in a field that the job's owner can write.
  if (get_site_scheduler(config) == Scheduler::slurm) {
    check_lending_failures(queue, since, updated);
    check_unguarded_nodes(queue, since, updated);
  }
  const bool is_kill_check_due = history.get_metadata(kill_check_due_key) == 1;
  if (has_new_kills || is_kill_check_due) check_kill_budget(history, since, config, updated);
  if (updated != previous) write_suspensions(config.state_dir, updated);
  if (is_kill_check_due) history.set_metadata(kill_check_due_key, 0);
  if (history.get_last_row_id() != last_checked_row)
    history.set_metadata(class_check_row_key, history.get_last_row_id());
  for (const Suspension& suspension : updated) warnings.push_back(to_string(suspension));
  return warnings;
}

void resume_lowering(History& history, const Config& config, Seconds now) {
  history.set_metadata(resume_time_key, now.value);
  write_suspensions(config.state_dir, {});
}

}  // namespace snugjob
