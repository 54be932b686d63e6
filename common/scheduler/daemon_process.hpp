// Inspects a Slurm daemon that is running on this host, through /proc. Requires root.
#pragma once

#include <optional>
#include <string>

#include "slurm/conf_line.hpp"

namespace snugjob {

// The hook's file name is this prefix, the Slurm series and ".so". plugin/loader builds the same name.
inline constexpr std::string_view hook_module_prefix = "snugjob_hook-";

// `daemon` is "slurmctld" or "slurmd", and `settings` are those of slurm.conf. Returns "" if the daemon has no
// LD_LIBRARY_PATH, is not running, or cannot be inspected.
std::string read_daemon_library_path(std::string_view daemon, const slurm::ConfLine& settings);

// Whether slurmctld has loaded the hook. Returns nullopt if it is not running or cannot be inspected, or if snugjob is
// not in JobSubmitPlugins.
std::optional<bool> is_hook_loaded(const slurm::ConfLine& settings);

}  // namespace snugjob
