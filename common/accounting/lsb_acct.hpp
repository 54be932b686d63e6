// Reads LSF's accounting file, lsb.acct, in the layouts of IBM's releases and of volclava.
#pragma once

#include <string_view>

#include "accounting/job_sink.hpp"
#include "formats/input_stream.hpp"

namespace snugjob {

bool is_lsb_acct_record(std::string_view line);

// Interprets resource requests according to sink.lsf_settings.
void read_lsb_acct(InputStream& input, JobSink& sink);

}  // namespace snugjob
