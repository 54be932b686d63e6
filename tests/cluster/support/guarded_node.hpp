// A cluster with the guard but no submit hook, on which jobs are lowered by hand to exact sizes.
#pragma once

#include "cluster/support/test_cluster.hpp"
#include "core/annotations/stamp.hpp"
#include "core/annotations/usage_report.hpp"

namespace snugjob::testing {

Stamp make_lowered_stamp(std::int64_t reserved_mib, std::int64_t requested_mib, Per per = Per::node);

class GuardedNode : public TestCluster {
 public:
  explicit GuardedNode(ClusterOptions options = {});

  // For steps that start from now on.
  static void set_guard_arguments(std::string_view arguments);

  // Submits a script as the hook would leave it.
  std::string submit_stamped(const Stamp& stamp, const std::string& script, const Arguments& options = {}) const;
  std::string submit_unchanged(std::int64_t memory_mib, const std::string& script, const Arguments& options = {}) const;

  // These throw if there is none.
  [[nodiscard]] UsageReport get_usage_report(const std::string& job) const;
  [[nodiscard]] static std::string read_job_output(const std::string& job);

  // For `stress_job touch` and `stress_job await`, in alice's home.
  static void touch_file(std::string_view file);
  static void wait_for_file(std::string_view file);
};

}  // namespace snugjob::testing
