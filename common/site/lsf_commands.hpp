// Runs LSF's commands. Since LSF 10.1 Fix Pack 10 root may not, so root runs them as lsf.administrator.
#pragma once

#include <string>
#include <vector>

#include "config/lsf_section.hpp"

namespace snugjob {

// Returns the command's stdout. Throws an Error that names the command if it fails, unless it only reports that a job
// has finished or that there is nothing to list.
std::string run_lsf_command(const LsfConfig& config, std::vector<std::string> arguments, Seconds timeout = minutes(10));

}  // namespace snugjob
