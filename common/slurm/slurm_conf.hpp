// Reads slurm.conf, the files that it includes, and gres.conf from the same directory.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "slurm/cluster.hpp"

namespace snugjob::slurm {

// Returns the content of `path`, or throws SystemError or InputError.
using FileReader = std::function<std::string(const std::string& path)>;

Cluster read_slurm_conf(const std::string& path, const FileReader& read);

// Reads the file `name`, such as "cgroup.conf", from the directory of `slurm_conf`. Returns nullopt if it is unreadable
// or malformed.
std::optional<ConfLine> read_sibling_settings(const std::string& slurm_conf, const std::string& name,
                                              const FileReader& read);

}  // namespace snugjob::slurm
