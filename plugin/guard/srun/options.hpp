// The guard inside srun and sbatch, when they are run from a lowered job.
#pragma once

namespace snugjob::guard {

// For srun, once it has read its options from the command line and the environment. If the step belongs to a lowered
// job, converts its memory and CPUs to the job's reservation, and tells the step the original values.
void scale_step_options();

// For sbatch and salloc. Records that the calling job may wait for other jobs.
void mark_job_as_submitter();

}  // namespace snugjob::guard
