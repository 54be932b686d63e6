// Detects the format of an accounting file and dispatches to its reader.
#pragma once

#include "accounting/job_sink.hpp"
#include "formats/input_stream.hpp"

namespace snugjob {

// Detects the format from the content of `input`, and passes its jobs to `sink` in file order.
void read_history(InputStream& input, JobSink& sink);

}  // namespace snugjob
