// Loads snugjob.json into plain structs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/lsf_section.hpp"
#include "config/monitoring_section.hpp"
#include "config/sync_section.hpp"
#include "core/decision/policy.hpp"
#include "core/job/node_type.hpp"

namespace snugjob {

inline constexpr const char* default_config_path = "/etc/snugjob/snugjob.json";

struct DistributionConfig {
  std::string file;     // written by `snugjob export`
  std::string url;      // fetched by `snugjob pull`
  std::string ca_file;  // empty: use the system's CA certificates
};

struct Config {
  std::string path;           // empty if there is no file
  std::uint64_t version = 0;  // hash of the file's content
  bool enabled = true;        // false sets every mode in `policy` to Mode::off
  std::optional<std::string> slurm_conf;
  std::vector<NodeType> instance_types;
  LsfConfig lsf;
  std::optional<std::string> arvados_file;  // its types are appended to instance_types
  std::string state_dir = "/var/lib/snugjob";
  Seconds max_model_age = days(7);        // an older model is not used
  std::optional<std::string> slurm_user;  // owner of model.secret; unset: SlurmUser in slurm.conf
  Policy policy;
  HistoryConfig history;
  SyncConfig sync;
  PrometheusConfig prometheus;
  DistributionConfig distribution;
  MonitoringConfig monitoring;
};

// Returns `explicit_path` if set, else $SNUGJOB_CONFIG, else default_config_path.
std::string get_config_path(const std::optional<std::string>& explicit_path = {});

// Returns the defaults if `path` is default_config_path and does not exist. Any other missing file is an error.
Config load_config(const std::string& path);

Config parse_config(const std::string& path, std::string text);

// Resolves a relative `path` against the directory of config.path.
std::string resolve_path(const Config& config, const std::string& path);

// Returns sync.scheduler if set; else LSF if there is an lsf section and no slurm_conf; else Slurm.
Scheduler get_site_scheduler(const Config& config);

}  // namespace snugjob
