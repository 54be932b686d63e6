// Detects the release of the Slurm program that is loading a plugin. Uses only libc, and no header of Slurm.
#pragma once

#include <cstdint>

namespace snugjob::loader {

// Returns a SLURM_VERSION_NUMBER, or 0 outside Slurm. The patch number is 0 if no auth plugin is loaded, as in sbatch
// 22.05. Call it only from a static initialiser, where dlopen() has locked the list of loaded objects.
//
// Slurm reads plugin_version after dlopen() returns, so a plugin that initialises it with this value loads on any
// release.
std::uint32_t detect_running_version();

constexpr bool is_same_series(std::uint32_t left_version, std::uint32_t right_version) {
  return left_version >> 8 == right_version >> 8;
}

}  // namespace snugjob::loader
