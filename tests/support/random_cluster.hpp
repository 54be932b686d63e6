// Seeded random Slurm clusters and jobs. Each IsolatedCase has its own nodes, partitions, accounts and licences, so
// that one controller can schedule a job of every case at once without contention.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace snugjob::testing {

// Lets cloud nodes be allocated without ever booting, so that a job that can start becomes CONFIGURING.
inline constexpr const char* cloud_settings =
    "SuspendProgram=/bin/true\nResumeProgram=/bin/true\nSuspendTime=3600\nResumeTimeout=3600\n";

struct IsolatedCase {
  std::string slurm_conf;
  std::string gres_conf;
  std::vector<std::vector<std::string>> jobs;  // the sbatch options of each
  std::string licenses;                        // for Licenses= in slurm.conf
  bool has_dynamic_nodes = false;              // its partitions select nodes by feature, so nodes of any size may join
  // One command a line, to run in this order once the daemons are up.
  std::string sacctmgr_commands;
  std::string scontrol_commands;
};

struct RandomCluster {
  std::string settings;
  std::vector<IsolatedCase> cases;

  [[nodiscard]] std::string format_slurm_conf() const;
  [[nodiscard]] std::string format_gres_conf() const;
};

// With `has_accounting`, the associations are those of the user alice.
RandomCluster make_random_cluster(std::uint64_t seed, int case_count, int jobs_per_case = 1,
                                  bool has_accounting = false);

}  // namespace snugjob::testing
