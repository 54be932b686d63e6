// Parses the "lsf" section of the configuration.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lsf/cluster_settings.hpp"

namespace snugjob {

class JsonNode;
struct Config;

struct LsfQueue {
  std::string name;
  std::vector<std::string> types;  // names of types, hosts, host models or Boolean resources; empty: all types
  std::optional<MiB> min_memory;
  bool is_default = false;
  bool remote = false;  // forwards jobs to hosts outside the catalog
};

struct LsfConfig {
  bool configured = false;  // the "lsf" section is present
  lsf::ClusterSettings settings;
  bool discover = false;                     // take hosts, queues and application profiles from LSF's commands
  std::optional<std::string> administrator;  // the account under which root runs those commands
  std::optional<std::string> lshosts;
  std::optional<std::string> bhosts;
  std::optional<std::string> accounting;  // path of lsb.acct
  std::vector<std::string> templates;
  std::vector<LsfQueue> queues;
  Seconds max_pause = hours(1);  // after this total wait, the starter ignores the claims of other jobs
};

LsfConfig read_lsf_config(const JsonNode& section, const Config& config);

}  // namespace snugjob
