// The guard's RPCs to slurmctld, and the slurm.conf settings that it reads. A failed RPC throws SchedulerError.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "guard/policy/cpu_assignment.hpp"
#include "guard/policy/loan.hpp"

namespace snugjob::guard {

// How long a transient error, such as a controller that is restarting, is retried.
enum class Retry { never, for_ten_minutes };

struct JobRecord {
  std::string id_string;  // "12", or "12_3" for an array task: the array's job id would select all tasks
  std::string admin_comment;
  std::string node;
  MemoryRequest memory;
  Cpus cpus;
  Cpus cpus_per_task;
  std::optional<std::int64_t> task_count;
  std::optional<Seconds> time_limit;
  std::int64_t restart_count = 0;
  bool single_node = false;
  bool requeueable = false;
  bool has_simple_requeue = false;  // false if a requeue also affects other jobs, staged data or a cron schedule
  bool running = false;             // JOB_RUNNING or JOB_SUSPENDED
  bool suspended = false;

  [[nodiscard]] JobAllocation to_allocation(MiB node_memory) const {
    return {memory, node_memory, cpus, cpus_per_task, task_count};
  }
};

// Only the members that are set are changed.
struct JobUpdate {
  std::optional<std::string> admin_comment;
  std::optional<Seconds> time_limit;
  std::optional<MemoryRequest> memory;
  std::optional<Cpus> cpus_per_task;
  std::optional<Cpus> cpus;  // in all, on one node
  std::optional<bool> requeueable;
  std::optional<Seconds> begin_delay;
};

// Returns nullopt if the controller does not know the job.
std::optional<JobRecord> find_job(std::uint32_t id, Retry retry);
JobRecord load_job(std::uint32_t id, Retry retry);
void update_job(const JobRecord& job, JobUpdate update, Retry retry);

// With the rights of the job's owner, so that the site's limits and submit plugins apply to the update.
void update_job_as_user(const JobRecord& job, const JobUpdate& update, uid_t user);

// Requeues a running job, even one submitted with --no-requeue, and applies `update` once it is pending. It cannot
// start again before its batch step has ended. Its dependants and `sbatch --wait` do not see it end.
void requeue_job(const JobRecord& job, JobUpdate update, Retry retry);

struct NodeRecord {
  std::string name;
  std::string comment;
  Seconds slurmd_start_time;
  MiB schedulable_memory;   // RealMemory - MemSpecLimit
  CpuSet specialized_cpus;  // CoreSpecCount or CpuSpecList
};

// Converts a list of Slurm's own core numbers to the kernel's CPUs. Returns none if it cannot.
CpuSet convert_cores_to_cpus(std::string cores);

NodeRecord load_node(const std::string& name);
void set_node_comment(const NodeRecord& node, std::string comment);

// Asks slurmctld when a job with `job_name` would start, which runs the job_submit plugins. Ignores the response.
void submit_trial_job(std::string job_name, const NodeRecord& node);

// With SlurmdParameters=contain_spank, some hooks run in short-lived processes, which cannot monitor the job.
bool is_contain_spank_enabled();

// Returns the slurm.conf setting, if any, under which a job cannot be lent memory or paused.
std::optional<std::string> find_setting_that_prevents_lending(bool is_cgroup_v2);

std::string get_plugstack_path();

}  // namespace snugjob::guard
