// Builds the same catalog as the plugin: slurm.conf, overridden by the running controller's state.
#pragma once

#include <string>

#include "config/config.hpp"
#include "core/decision/lending_evidence.hpp"
#include "core/job/catalog.hpp"
#include "slurm/live_state.hpp"

namespace snugjob {

// Throws SchedulerError if `scontrol ping` does not report the controller as UP.
slurm::Cluster fetch_slurm_cluster(const std::string& slurm_conf, slurm::FitContext context = slurm::FitContext::queue);

// Returns the slurm.conf that Slurm's commands use on this host, or nullopt if config.slurm_conf is a different file.
std::optional<std::string> find_active_slurm_conf(const Config& config);

// Like load_catalog(), but queries LSF under lsf.discover, and the Slurm controller if find_active_slurm_conf() returns
// a path.
Catalog fetch_catalog(const Config& config, Scheduler scheduler);

// Like fetch_catalog(), which uses FitContext::queue.
Catalog fetch_slurm_catalog(const Config& config, slurm::FitContext context);

// Asks the controller of `slurm_conf` which nodes can lend. Throws if it does not answer.
LendingEvidence fetch_slurm_lending_evidence(const std::string& slurm_conf, slurm::FitContext context);

}  // namespace snugjob
