// Finds and reads the cgroups of jobs. Slurm's hierarchy in cgroup v1 and v2:
//
//   v1  JOB/step_N/task_N         limits on the job and the step; one such tree for each controller
//   v2  JOB/step_N/user/task_N    limits on the job and on `user`; slurmstepd is in step_N/slurm
#pragma once

#include <sys/types.h>

#include <optional>
#include <string_view>
#include <vector>

#include "cgroup/kernel_file.hpp"
#include "cgroup/readings.hpp"

namespace snugjob {

class CgroupTree {
 public:
  explicit CgroupTree(Path cgroup_root = "/sys/fs/cgroup", Path proc_root = "/proc");

  [[nodiscard]] bool is_v2() const { return is_v2_; }
  [[nodiscard]] const Path& proc_root() const { return proc_root_; }
  [[nodiscard]] Path get_mount(std::string_view controller = "memory") const;

  // Returns the cgroup of `process`, a process id or "self", relative to the controller's mount point.
  [[nodiscard]] Path read_process_cgroup(std::string_view process, std::string_view controller = "memory") const;

  // Returns the step_N cgroup of `process`. Its parent is the job's cgroup, whose name does not contain the job id in
  // newer Slurm releases. Returns nullopt if the process is in no step of that controller.
  [[nodiscard]] std::optional<Path> find_step_cgroup(pid_t process, std::string_view controller = "memory") const;

  [[nodiscard]] MemoryReading read_memory(const Path& cgroup) const;
  [[nodiscard]] std::optional<Bytes> read_hard_limit(const Path& cgroup) const;
  [[nodiscard]] std::optional<CpuTime> read_cpu_time(const Path& cgroup) const;

  // Returns the memory that the host, and every cgroup above `job` that has a limit, can still provide. Page cache
  // counts as available.
  [[nodiscard]] Bytes read_available_memory(const Path& job) const;
  [[nodiscard]] Bytes read_free_swap() const;

 private:
  Path cgroup_root_;
  Path proc_root_;
  bool is_v2_;
};

// Returns the direct subdirectories of `cgroup` whose names start with `prefix`.
std::vector<Path> list_subdirectories(const Path& cgroup, std::string_view prefix = "");

// True if a process is in `cgroup` or below it.
bool has_processes(const Path& cgroup);

}  // namespace snugjob
