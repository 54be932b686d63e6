// Applies a job's annotations (the stamp and the guard's usage report) to its accounting record.
#pragma once

#include "accounting/job_sink.hpp"
#include "core/annotations/job_annotations.hpp"

namespace snugjob {

// Which memory limit can have killed a job.
enum class KillSource {
  reservation,      // the scheduler enforces what the job reserved
  user_limit,       // the scheduler enforces a limit that snugjob never lowers: LSF's -M
  external_signal,  // the job failed after a signal from outside the scheduler, which may be the kernel's OOM killer
};

// Applies `annotations` to `job` and passes it to `sink`. On entry, the requested_* fields hold the amounts that the
// job ran with. Restores the original request, prefers the guard's measurements to the scheduler's, and turns an OOM
// kill into a lower bound on peak_memory.
void accept_annotated_job(FinishedJob& job, const JobAnnotations& annotations, JobSink& sink, std::int64_t line = 0,
                          KillSource kill_source = KillSource::reservation);

}  // namespace snugjob
