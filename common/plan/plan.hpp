// The `plan` command: from a queue or a table of jobs to node counts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "generate/catalog_sources.hpp"
#include "plan/scaler.hpp"

namespace snugjob::provision {

struct PlanSettings {
  std::optional<std::string> jobs_path;   // if set, the scheduler is not queried
  std::optional<std::string> state_path;  // read and then replaced
  std::vector<std::string> catalogs;      // if empty, the site's types are used
  std::vector<std::string> types;         // "NAME" or "NAME:COUNT", from `catalogs`
  bool as_requested = false;              // use the original request of lowered jobs
  std::string format;                     // text, csv or json
  ScalerOptions scaler;

  // Lists of "NAME:COUNT", which replace the counts in `scaler`.
  std::vector<std::string> min_nodes;
  std::vector<std::string> max_nodes;
  std::vector<std::string> running_nodes;
};

// Returns the plan in settings.format.
std::string plan_nodes(const Config& config, const PlanSettings& settings, const WarningCallback& report_warning);

}  // namespace snugjob::provision
