// Streams the output of `sacct --json` one job at a time, tolerating the schema differences between Slurm releases.
#pragma once

#include "accounting/job_sink.hpp"
#include "formats/input_stream.hpp"

namespace snugjob {

void read_sacct_json(InputStream& input, JobSink& sink);

}  // namespace snugjob
