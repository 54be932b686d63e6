// Validates snugjob's installation and configuration on this host before a scheduler restart.
#pragma once

#include <optional>
#include <string>

#include "setup/check/findings.hpp"

namespace snugjob {

// Changes no setting. If `slurm_conf` is set, that file is checked instead of the one in use.
Findings check_host(const std::string& config_file, const std::optional<std::string>& slurm_conf);

}  // namespace snugjob
