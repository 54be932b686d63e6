// Loads the site's catalog from the source that the configuration selects.
#pragma once

#include <optional>
#include <string>

#include "config/config.hpp"
#include "core/job/catalog.hpp"
#include "core/job/job.hpp"
#include "slurm/live_state.hpp"

namespace snugjob {

// Returns the slurm.conf that Slurm's commands read: $SLURM_CONF, or else the first default path that exists.
std::optional<std::string> find_system_slurm_conf();

slurm::Cluster load_slurm_conf(const std::string& path);

// Builds the catalog from the slurm.conf at `path` alone.
Catalog load_slurm_conf_catalog(const std::string& path, slurm::FitContext context);

// Whether config.instance_types is non-empty. Those types replace the ones in slurm.conf.
bool has_configured_types(const Config& config);

// Reads only files. Without a source it returns an empty catalog, for which every fit is unknown.
Catalog load_catalog(const Config& config, Scheduler scheduler);

// Like load_catalog(), which uses FitContext::queue.
Catalog load_slurm_catalog(const Config& config, slurm::FitContext context);

}  // namespace snugjob
