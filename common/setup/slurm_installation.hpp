// Reads the Slurm installation from this host's files. Slurm need not be running.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plugstack/guard_line.hpp"
#include "slurm/cluster.hpp"

namespace snugjob {

inline constexpr const char* hook_file_name = "job_submit_snugjob.so";

struct SlurmInstallation {
  explicit SlurmInstallation(const std::string& path);

  [[nodiscard]] std::string get_slurm_user() const;
  [[nodiscard]] std::vector<std::string> get_submit_plugins() const;  // without "job_submit/"
  // Whether nodes boot on demand. Jobs for those are lowered only if the guard is `required`.
  [[nodiscard]] bool has_elastic_nodes() const;
  [[nodiscard]] bool has_hook() const;

  // Each file of that name in PluginDir, in the order that Slurm tries them.
  [[nodiscard]] std::vector<std::string> find_plugin_files(const std::string& name) const;

  // The JobSubmitPlugins line with the hook last, the PluginDir line that includes it, and the plugstack.conf line.
  // format_plugin_dir_line() returns nullopt if the hook was not installed with this program.
  [[nodiscard]] std::string format_hook_line() const;
  [[nodiscard]] std::optional<std::string> format_plugin_dir_line() const;
  [[nodiscard]] std::string format_guard_line() const;

  // The configuration changes that the guard requires, each as an instruction: "set ... in slurm.conf".
  [[nodiscard]] std::vector<std::string> list_guard_config_fixes() const;

  std::string slurm_conf;
  slurm::Cluster cluster;
  std::optional<std::string> slurmctld;  // if installed here
  std::optional<std::string> slurmd;
  std::vector<std::string> plugin_dirs;  // empty if PluginDir is unset and its default cannot be determined
  std::string plugstack_conf;
  std::optional<GuardLine> guard;
};

// The shared libraries of a program or plugin, as ldd prints them: "NAME => PATH", or a line with "not found" for a
// missing library or symbol version. `library_path` replaces this process's LD_LIBRARY_PATH.
std::vector<std::string> list_shared_libraries(const std::string& path, const std::string& library_path = "");

}  // namespace snugjob
