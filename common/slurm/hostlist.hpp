// Expands and compresses Slurm hostlists, such as "rack[1-2]-n[01-08,12],login".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace snugjob::slurm {

// Slurm itself allows 65,536 nodes.
inline constexpr std::size_t max_hosts = std::size_t{1} << 18;

// Returns nullopt if `text` is malformed or expands to more than `max_count` hosts.
std::optional<std::vector<std::string>> expand_hostlist(std::string_view text, std::size_t max_count = max_hosts);

// Adjacent `hosts` that differ only in their numeric suffix become a range.
std::string compress_hostlist(const std::vector<std::string>& hosts);

}  // namespace snugjob::slurm
