// Reads the Slurm version of a daemon, and the version that a plugin was built for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace snugjob {

// Encoded as SLURM_VERSION_NUMBER: one byte each for the year, the month and the patch.
struct SlurmVersion {
  std::uint32_t number = 0;

  [[nodiscard]] std::uint32_t get_series() const { return number >> 8; }
  bool operator==(const SlurmVersion&) const = default;
};

std::string to_string(SlurmVersion version);      // "24.11.5"
std::string format_series(SlurmVersion version);  // "24.11"

// Queries the binary on disk, not the running daemon, because that is the version after a restart.
SlurmVersion query_daemon_version(const std::string& program, const std::string& slurm_conf);

// Read from the file's symbol table, so none of its code runs. Returns nullopt for the loader, which suits any version.
std::optional<SlurmVersion> read_plugin_version(const std::string& path);

}  // namespace snugjob
