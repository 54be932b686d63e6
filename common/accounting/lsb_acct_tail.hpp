// Reads lsb.acct incrementally, following its rotation to lsb.acct.1.
#pragma once

#include <optional>
#include <string>

#include "accounting/job_sink.hpp"

namespace snugjob {

// Returns the cursor for the next call. If `cursor` is unset, reads the whole of the current file.
std::int64_t follow_lsb_acct(const std::string& path, std::optional<std::int64_t> cursor, JobSink& sink);

}  // namespace snugjob
