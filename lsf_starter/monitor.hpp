// The monitor: a process beside one job that publishes its claim, delays its start, and pauses and resumes it.
#pragma once

#include <sys/types.h>

#include "os/file.hpp"
#include "state/host_claims.hpp"

namespace snugjob::starter {

// Returns when the process `root` has exited. Closes `start_gate` when the job may begin. The caller must have blocked
// SIGINT, SIGTERM and SIGUSR2. After an exception the job runs unmonitored.
void monitor_job(LsfJobId job, pid_t root, FileDescriptor start_gate);

}  // namespace snugjob::starter
