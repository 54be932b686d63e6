// Applies the lending policy to this node: measures its jobs, lets them begin, and pauses and resumes them.
#pragma once

#include "cgroup/cgroup_tree.hpp"
#include "guard/node/job_table.hpp"

namespace snugjob::guard {

// It keeps no state of its own, so any process may run an update, and any may take over from one that has died.
class Arbiter {
 public:
  Arbiter(JobTable& table, CgroupTree tree, Cpus cpu_count);

  // Needs the table's lock. Returns the longest time that may pass until the next update.
  Clock::duration update();

  // Reassigns the CPUs of the jobs that borrow some. Needs the table's lock.
  void update_cpus();

  // Thaws the job, and removes it from the table. Needs the table's lock.
  void remove_job(JobEntry& job);

  [[nodiscard]] JobTable& table() const { return table_; }
  [[nodiscard]] const CgroupTree& tree() const { return tree_; }

 private:
  struct Snapshot;

  void remove_abandoned_jobs();
  [[nodiscard]] Snapshot describe_jobs(Clock::time_point now) const;
  void measure_jobs(Snapshot& snapshot, Clock::time_point now) const;
  void apply_state(JobEntry& job, lending::RunState state, Clock::time_point now) const;
  std::optional<Bytes> protect_page_cache(Snapshot& snapshot, Clock::time_point now) const;

  JobTable& table_;
  CgroupTree tree_;
  Bytes growth_per_millisecond_;
};

// Returns this process's arbiter for the real node. It is never destroyed, as its thread runs until the process ends.
Arbiter& get_node_arbiter();

// Starts a thread that runs the periodic updates once no other process does.
void start_arbiter_thread(Arbiter& arbiter);

}  // namespace snugjob::guard
