// A job of 4 CPUs, sent to the test cluster through Slurm's C library with this process's environment.
#pragma once

#include <slurm/slurm.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string>

#include "base/units.hpp"
#include "os/file.hpp"

namespace snugjob {

// The library prints every rejection, so errors are for standard output from here on.
inline void start_slurm_library() {
  slurm_init(nullptr);
  if (std::freopen("/dev/null", "w", stderr) == nullptr) throw make_file_error("/dev/null", "write");
}

// Each call returns Slurm's error number.
struct ApiJob {
  std::string name;
  std::string partition;
  std::string script;
  MiB memory;

  int submit_held() {
    job_desc_msg_t job = make_description();
    job.priority = 0;
    submit_response_msg_t* response = nullptr;
    const int status = slurm_submit_batch_job(&job, &response) == SLURM_SUCCESS ? 0 : errno;
    slurm_free_submit_response_response_msg(response);
    return status;
  }

  // As `sbatch --test-only`: the hook runs, and the controller keeps nothing.
  int submit_test_only() {
    job_desc_msg_t job = make_description();
    will_run_response_msg_t* response = nullptr;  // the public headers have no way to free it
    return slurm_job_will_run2(&job, &response) == SLURM_SUCCESS ? 0 : errno;
  }

  job_desc_msg_t make_description() {
    static std::string directory = "/";
    job_desc_msg_t job;
    slurm_init_job_desc_msg(&job);
    job.name = name.data();
    job.partition = partition.data();
    job.script = script.data();
    job.work_dir = directory.data();
    job.environment = environ;
    while (environ[job.env_size] != nullptr) ++job.env_size;
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(26, 11, 0)
    job.user_id = job.group_id = 0;
#endif
    job.min_cpus = job.pn_min_cpus = job.cpus_per_task = 4;
    job.pn_min_memory = memory.value;
    return job;
  }
};

}  // namespace snugjob
