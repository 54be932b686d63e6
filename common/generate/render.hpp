// Formats node groups for Slurm, for LSF's resource connector, and as CSV and JSON. `generate --check` compares this
// output byte for byte, so rewording a generated comment makes sites' existing files fail the check.
#pragma once

#include <string>
#include <vector>

#include "generate/node_group.hpp"

namespace snugjob::provision {

struct NamingOptions {
  std::string prefix;                    // prepended to every generated host name
  std::optional<std::string> partition;  // unset: "batch" if all nodes are on premises, else "cloud"
};

// The NodeName, NodeSet and PartitionName lines of slurm.conf.
std::string format_slurm_conf(const std::vector<NodeGroup>& groups, const NamingOptions& naming,
                              const NodeOptions& options);
std::string format_gres_conf(const std::vector<NodeGroup>& groups, const NamingOptions& naming);
std::string format_lsf_templates(const std::vector<NodeGroup>& groups);
std::string format_groups_csv(const std::vector<NodeGroup>& groups);
std::string format_groups_json(const std::vector<NodeGroup>& groups);

// Defaults to 1 if the catalog gives no count.
inline std::int64_t get_node_count(const NodeGroup& group) { return group.type.count.value_or(1); }

// Converts `name` to lower case, and joins its runs of letters and digits with `separator`.
std::string normalize_name(std::string name, std::string_view separator);

}  // namespace snugjob::provision
