// Builds an LSF cluster's catalog from its hosts and queues, and from the configured instance types and templates.
#pragma once

#include <string>
#include <vector>

#include "config/config.hpp"
#include "core/job/catalog.hpp"
#include "lsf/cluster_snapshot.hpp"

namespace snugjob {

// Uses the stored snapshot, or else the saved listings. The catalog keeps the names of only those hosts that are in
// `hosts` or in a configured queue. Also refreshes the cache files in state_dir, if the caller has write permission.
// `configured_types` stands for config.instance_types, and becomes the last types of the catalog.
Catalog load_lsf_catalog(const Config& config, std::vector<NodeType> configured_types, const lsf::QueueSnapshot& queues,
                         std::vector<std::string> hosts);
Catalog load_lsf_catalog(const Config& config);

// Like load_lsf_catalog(), for a snapshot that is not stored.
Catalog make_lsf_catalog(const Config& config, std::vector<NodeType> configured_types, lsf::ClusterSnapshot snapshot,
                         std::vector<std::string> hosts = {});

// Runs LSF's commands if lsf.discover is true, and throws Error if they fail. Otherwise loads the catalog.
Catalog fetch_lsf_catalog(const Config& config);

// Refreshes the stored snapshot and the cache files. Returns warnings.
std::vector<std::string> refresh_lsf_catalog(const Config& config);

}  // namespace snugjob
