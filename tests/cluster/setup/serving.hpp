// Smoke checks for an installation, on a cluster whose history contains the job class "warm".
#pragma once

#include "cluster/support/test_cluster.hpp"
#include "support/checks.hpp"

namespace snugjob::testing {

inline bool is_lowering_jobs(const TestCluster& cluster) {
  return cluster.get_job_field(cluster.submit({"-Jwarm", "--mem=2000", "--hold", "--wrap=true"}), "MinMemoryNode") !=
         "2000M";
}

// Slurm itself would queue this job indefinitely, with the reason PartitionTimeLimit.
inline bool is_rejecting_unsatisfiable_jobs(const TestCluster& cluster) {
  return cluster.run({"sbatch", "--time=61", "--wrap=true"}, User::alice).errors.contains("snugjob");
}

inline constexpr const char* short_partition = "PartitionName=main Nodes=ALL Default=YES MaxTime=60\n";

}  // namespace snugjob::testing
