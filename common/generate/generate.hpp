// The `generate` command: from catalogs to node definitions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "generate/render.hpp"

namespace snugjob::provision {

struct GenerateSettings {
  std::vector<std::string> types;              // "NAME" or "NAME:COUNT"
  std::optional<std::string> plan_path;        // adds the types and counts of this plan
  std::vector<std::string> measurement_files;  // as for assign_measurements()
  std::string format;                          // slurm, gres, lsf, csv or json
  NodeOptions node;
  NamingOptions naming;
};

// Defines every type of `catalog` if `settings` selects none.
std::string generate_node_definitions(const std::vector<NodeType>& catalog, const GenerateSettings& settings,
                                      const WarningCallback& report_warning);

// Returns the unified diff from the file at `path` to `generated_text`, or nullopt if the file exists and is identical.
std::optional<std::string> diff_generated_file(const std::string& path, std::string generated_text);

}  // namespace snugjob::provision
