// SlurmUser, the account that the hook runs as, and the directories that it must own.
#pragma once

#include <string>

#include "config/config.hpp"

namespace snugjob {

// Returns model.slurm_user, else SlurmUser from slurm.conf. Training does not depend on slurm.conf, so a missing or
// invalid file yields the conventional name "slurm".
std::string get_slurm_user(const Config& config);

// Creates the files and directories that the hook and the esub write to; neither can write to state_dir itself.
void create_monitoring_directories(const Config& config);

}  // namespace snugjob
