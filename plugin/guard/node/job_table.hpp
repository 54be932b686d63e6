// The jobs of this node, in shared memory that slurmd and every slurmstepd map. It outlives each of those processes.
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <sys/types.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <vector>

#include "cgroup/kernel_file.hpp"
#include "core/lending/policy.hpp"
#include "guard/policy/cpu_assignment.hpp"
#include "guard/policy/loan.hpp"

namespace snugjob::guard {

using Clock = std::chrono::steady_clock;

// Wakes a thread in another process.
class Wakeup {
 public:
  void initialize();
  void notify();
  void wait_for(Clock::duration timeout);

 private:
  sem_t semaphore_;
};

// A path that can be stored in shared memory.
class StoredPath {
 public:
  // Throws InputError if `path` is too long.
  void set(const Path& path);
  [[nodiscard]] Path to_path() const { return characters_.data(); }

 private:
  std::array<char, 256> characters_{};
};

// Changing this layout requires a new suffix on JobTable::default_directory.
struct JobEntry {
  std::uint32_t job_id = 0;  // 0 in an unused entry
  Loan loan;
  pid_t batch_process = 0;  // the slurmstepd of the batch step; 0 if that is not on this node
  StoredPath cgroup;        // in the memory hierarchy
  StoredPath freezer;
  JobCpus cpus;
  Clock::time_point arrival_time;

  // Set by the job's own steps.
  bool has_time_limit = false;
  bool is_suspended = false;
  bool is_ending = false;
  bool is_overdue = false;
  bool has_exited = false;  // the script has ended, and Slurm is killing what is left
  Bytes max_process_size;

  // Set by the arbiter.
  lending::RunState state = lending::RunState::delayed;
  Clock::time_point state_time;  // of the last change of state
  bool is_frozen = false;
  std::int64_t thaw_count = 0;  // how often Slurm thawed the job while it was paused
  Bytes steady_usage;           // the usage above which the job counts as growing
  Bytes excess_cache;           // page cache that the job must give up
  // The first and last update of the latest series that asked for a pause until excess_cache was reclaimed.
  Clock::time_point first_reclaim_pause_time;
  Clock::time_point last_reclaim_pause_time;
  std::int64_t pause_count = 0;
  Clock::duration paused_time{};  // excluding a pause in progress
  Clock::duration start_delay{};

  [[nodiscard]] bool is_waiting() const { return state != lending::RunState::running && !is_suspended; }

  // Time in suspension does not count as paused, because Slurm does not count it against the time limit.
  void set_suspended(bool suspended, Clock::time_point now) {
    if (suspended == is_suspended) return;
    if (state == lending::RunState::paused && is_waiting()) paused_time += now - state_time;
    if (state == lending::RunState::paused) state_time = now;
    is_suspended = suspended;
  }

  // The run time that the job has lost to pauses and a delayed start.
  [[nodiscard]] Clock::duration get_lost_time(Clock::time_point now) const {
    return paused_time + start_delay + (is_waiting() ? now - state_time : Clock::duration{});
  }
};

struct NodeEntry {
  Bytes schedulable;  // RealMemory - MemSpecLimit; 0 until slurmd has read it
  CpuSet specialized_cpus;
  Bytes last_capacity;
  Clock::time_point last_update_time;
};

// Meets the BasicLockable requirements. A lock is released when its process dies.
class JobTable {
 public:
  static constexpr std::size_t max_jobs = 1024;
  static constexpr const char* default_directory = "/run/snugjob-guard.2";  // the suffix is the format version

  // Opens the table, or creates it. It stays mapped until the process ends, and forked children do not inherit it.
  explicit JobTable(Path directory = default_directory);

  void lock();
  void unlock();

  // These need the lock.
  [[nodiscard]] NodeEntry& get_node();
  [[nodiscard]] JobEntry* find_job(std::uint32_t job_id);
  [[nodiscard]] std::vector<JobEntry*> list_jobs();  // in order of arrival
  JobEntry& add_job(std::uint32_t job_id);           // throws SystemError if the table has max_jobs entries
  void remove_job(JobEntry& job);

  [[nodiscard]] Wakeup& get_arbiter_wakeup();
  [[nodiscard]] Wakeup& get_job_wakeup(const JobEntry& job);

  // Blocks until no other live thread has called this. The calling thread is then the arbiter until it ends.
  void acquire_arbiter_role();

  // A job's owner can set this flag, and nothing else here. It means that the job has submitted other jobs.
  void create_submitter_flag(std::uint32_t job_id, uid_t owner) const;
  [[nodiscard]] bool has_submitted_jobs(std::uint32_t job_id) const;
  static void set_submitter_flag(std::uint32_t job_id, const Path& directory = default_directory);

 private:
  struct SharedState;

  Path directory_;
  SharedState* state_ = nullptr;
};

}  // namespace snugjob::guard
