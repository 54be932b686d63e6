// Interprets a PartitionName line as Slurm does, except for its node list.
#pragma once

#include "core/job/catalog.hpp"
#include "slurm/conf_line.hpp"

namespace snugjob::slurm {

// The cluster-wide `settings` supply defaults for keys that `line` does not set.
Partition parse_partition_line(const ConfLine& line, const ConfLine& settings);

}  // namespace snugjob::slurm
