// Generates the initial configuration for this host's cluster, with every mode set to "observe".
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace snugjob {

// A manual step for the administrator: snugjob never edits the scheduler's files.
struct SetupStep {
  std::string description;
  std::vector<std::string> lines;
};

struct InitialConfig {
  std::string text;
  std::map<std::string, std::string> extra_files;  // file name to content; written next to the configuration
  std::string state_dir;
  std::optional<std::string> slurm_user;  // unset on LSF
  std::vector<SetupStep> steps;
};

// `path` is where the configuration will be written. If neither slurm_conf nor lsf_conf is set, searches this host for
// slurm.conf and then for lsf.conf.
InitialConfig detect_initial_config(const std::string& path, const std::optional<std::string>& slurm_conf,
                                    const std::optional<std::string>& lsf_conf, const std::string& state_dir);

// Writes the files and creates state_dir. Throws InputError, before changing anything, if any of the files exists.
void install_initial_config(const InitialConfig& initial_config, const std::string& path);

// The output of `init`, with the remaining steps.
std::string format_init_text(const InitialConfig& initial_config, const std::string& path);
std::string format_init_json(const InitialConfig& initial_config, const std::string& path, bool written);

}  // namespace snugjob
