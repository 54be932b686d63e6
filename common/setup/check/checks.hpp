// The individual checks of `check`. Each appends to `findings`, and throws Error for a file that it cannot read.
#pragma once

#include "config/config.hpp"
#include "core/job/catalog.hpp"
#include "setup/check/findings.hpp"
#include "setup/lsf_installation.hpp"
#include "setup/slurm_installation.hpp"

namespace snugjob {

// plugins.cpp
void check_hook(const SlurmInstallation& installation, Findings& findings);
void check_guard(const SlurmInstallation& installation, const Config& config, Findings& findings);

// lending.cpp
void check_lending_evidence(const SlurmInstallation& installation, const Config& config, Findings& findings);

// nodes.cpp
void check_node_lines(const SlurmInstallation& installation, const Config& config, Findings& findings);
void check_slurm_drift(const SlurmInstallation& installation, const Config& config, Findings& findings);
void check_lsf_drift(const Config& config, Findings& findings);

// lsf.cpp
void check_lsf_settings(const std::optional<LsfInstallation>& installation, const Config& config, Findings& findings);
void check_esub(const LsfInstallation& installation, Findings& findings);
void check_lsf_commands(const Config& config, Findings& findings);
void check_user_keys(const Config& config, Findings& findings);
void check_lsf_hosts(const Config& config, Findings& findings);

// starter.cpp
void check_starter(const Config& config, Findings& findings);

// state.cpp
void check_read_access(const Config& config, const std::optional<std::string>& account, Findings& findings);
void check_private_permissions(const Config& config, Findings& findings);
void check_model(const Config& config, Findings& findings);
void check_history(const Config& config, Findings& findings);

}  // namespace snugjob
