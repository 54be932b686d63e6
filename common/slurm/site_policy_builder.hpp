// Reads access lists, licences and AccountingStorageEnforce from a cluster's settings and partitions.
#pragma once

#include "core/fit/site_policy.hpp"
#include "slurm/cluster.hpp"

namespace snugjob::slurm {

// Sets only the three enforces_* members.
SitePolicy parse_enforcement(const ConfLine& settings);

// `partitions` has one element for each of cluster.partitions.
SitePolicy build_site_policy(const Cluster& cluster, const std::vector<Partition>& partitions);

// Parses "name[:count],...", and adds up the counts of a repeated name. An entry of another form keeps its whole text
// as its name, with a count of 1.
std::vector<Gres> parse_license_list(std::string_view text);

}  // namespace snugjob::slurm
