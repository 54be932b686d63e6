#include "lsf_starter/host_memory.hpp"

#include <utility>

namespace snugjob::starter {

// LSF names a job's cgroup "job.ID.PID.TIME". Without one, the job is in sbatchd's cgroup, whose limit all jobs share.
HostMemory::HostMemory(CgroupTree tree) : tree_(std::move(tree)), job_cgroup_(tree_.get_mount()) {
  for (const Path& name : tree_.read_process_cgroup("self")) {
    job_cgroup_ /= name;
    if (name.native().starts_with("job.")) return;
  }
  job_cgroup_ /= "job";
}

}  // namespace snugjob::starter
