// Reads job traces: CSV with one finished job per row, and times in seconds since the start of the trace.
#pragma once

#include "accounting/job_sink.hpp"
#include "formats/input_stream.hpp"

namespace snugjob {

void read_trace(InputStream& input, JobSink& sink);

}  // namespace snugjob
