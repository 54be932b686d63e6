// Scheduler client interface. It runs the scheduler's own commands, so the scheduler enforces the caller's permissions.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "accounting/job_sink.hpp"
#include "config/config.hpp"
#include "core/annotations/job_annotations.hpp"
#include "core/annotations/pause_notice.hpp"
#include "core/decision/lending_evidence.hpp"
#include "core/job/job.hpp"

namespace snugjob {

enum class JobState { pending, running, finished };

struct ListedJob {
  std::string id;      // as accepted by scheduler commands; pending array tasks may share one: "12_[4-9]"
  std::string raw_id;  // the numeric job id used on compute nodes, if it differs from `id`
  Job job;             // current values, without the script; `array_size` counts the tasks in this entry
  JobState state = JobState::pending;
  std::string pending_reason;
  JobAnnotations annotations;
  std::string nodes;  // allocated nodes
  std::optional<Outcome> outcome;
  double submit_time = 0;  // seconds since the epoch; 0 if the event has not occurred
  double start_time = 0;
  double end_time = 0;
  Cpus min_cpus_per_node{1};   // Slurm's MinCPUsNode, whether the owner or Slurm set it
  bool safe_to_resize = true;  // false if no command can name these tasks, or bmod would pass text to a shell

  // A job that was cancelled during a pause keeps its notice, which then means nothing.
  [[nodiscard]] std::optional<PauseNotice> find_current_pause() const {
    return state == JobState::running ? find_pause_notice(annotations.text) : std::nullopt;
  }
};

struct ResizeRequest {
  const ListedJob* job;
  MemoryRequest memory;
  std::string annotations;  // the new JobAnnotations::text, set no later than `memory`
};

struct ResizeFailures {
  std::vector<std::string> errors;  // the scheduler's messages
  std::set<std::string> job_ids;    // the jobs that were not resized, or not in all of their tasks
};

class SchedulerClient {
 public:
  virtual ~SchedulerClient() = default;

  // Lists pending, running and recently finished jobs, the next to start first. `id` selects one job or array.
  virtual std::vector<ListedJob> list_jobs(const std::optional<std::string>& id = {}) = 0;

  // Like list_jobs(), but may infer the pending elements of a large array from a sample. resize_jobs() verifies them.
  virtual std::vector<ListedJob> sample_jobs() { return list_jobs(); }

  // Like sample_jobs(), but may omit the jobs that are not in `ids`.
  virtual std::vector<ListedJob> resample_jobs(const std::vector<std::string>& /*ids*/) { return sample_jobs(); }

  // Looks up a job or array that has left the queue in accounting. Only identity, size, outcome and annotations are
  // set.
  virtual std::vector<ListedJob> list_finished_jobs(const std::string& id) = 0;

  // Batches `requests` into as few commands as possible. A job that has started since it was listed is not an error.
  virtual ResizeFailures resize_jobs(const std::vector<ResizeRequest>& requests) = 0;

  // Returns nullopt if the scheduler's nodes publish no evidence, so that the configuration alone decides.
  virtual std::optional<LendingEvidence> fetch_lending_evidence() { return {}; }

  // Cancels those of `ids` that are still pending.
  virtual void cancel_jobs(const std::vector<std::string>& ids) = 0;

  // Passes the jobs that finished since `cursor` to `sink`; earlier jobs may be repeated. Returns the cursor for the
  // next call, or nullopt if the site has no accounting.
  virtual std::optional<std::int64_t> read_accounting(std::optional<std::int64_t> cursor, Seconds now,
                                                      JobSink& sink) = 0;
};

// The client's methods throw an Error that names the failed command if the scheduler is unreachable.
std::unique_ptr<SchedulerClient> make_scheduler_client(const Config& config);

}  // namespace snugjob
