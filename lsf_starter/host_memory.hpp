// Reads the memory that the jobs of this host can still allocate.
#pragma once

#include "cgroup/cgroup_tree.hpp"

namespace snugjob::starter {

// Takes MemAvailable, or less if a cgroup above the calling process's job has a limit. The job's own limit is ignored.
class HostMemory {
 public:
  explicit HostMemory(CgroupTree tree = CgroupTree());

  [[nodiscard]] Bytes read_available() const { return tree_.read_available_memory(job_cgroup_); }

 private:
  CgroupTree tree_;
  Path job_cgroup_;
};

}  // namespace snugjob::starter
