// A test node with 1000 MiB of memory, which a few jobs can exhaust.
#pragma once

#include <format>

#include "cluster/support/guarded_node.hpp"
#include "core/annotations/pause_notice.hpp"
#include "os/file.hpp"

namespace snugjob::testing {

struct SmallNode : GuardedNode {
  explicit SmallNode(const std::string& slurm_conf = "", std::function<void()> before_start = {})
      : GuardedNode({.slurm_conf = "NodeName=node1 CPUs=64 RealMemory=1000\n" + slurm_conf,
                     .memory_cap = MiB{1000},
                     .before_start = std::move(before_start)}) {}

  // Lowered to 100 MiB, with a time limit.
  std::string submit_borrower(std::int64_t requested_mib, const std::string& script, Arguments options = {}) const {
    options.insert(options.begin(), "--time=10");
    return submit_stamped(make_lowered_stamp(100, requested_mib), script, options);
  }

  // Holds 600 of its 700 MiB until the file "release" exists.
  [[nodiscard]] std::string start_holder() const {
    std::string job = submit_borrower(700, "stress_job take 600 touch held await release");
    wait_for_file("held");
    return job;
  }

  [[nodiscard]] std::optional<PauseNotice> find_notice(const std::string& job) const {
    return find_pause_notice(get_job_field(job, "AdminComment"));
  }

  PauseNotice wait_for_notice(const std::string& job) const {
    std::optional<PauseNotice> notice;
    if (!wait_until([&] { return (notice = find_notice(job)).has_value(); }, minutes(2)))
      throw std::runtime_error(std::format("job {} never waited for memory\n{}", job, read_log("slurmd")));
    return *notice;
  }

  [[nodiscard]] bool has_completed_without_restart(const std::string& job) const {
    return wait_for_end(job) == "COMPLETED" && get_job_field(job, "Restarts") == "0";
  }

  // The most memory that all jobs together have used, including page cache.
  [[nodiscard]] static Bytes read_peak_charged() {
    Bytes total;
    for (const char* file : {"system.slice/memory.peak", "memory/slurm/memory.max_usage_in_bytes",
                             "memory/slurm_node1/memory.max_usage_in_bytes"}) {
      const std::string path = std::string("/sys/fs/cgroup/") + file;
      if (file_exists(path)) total += Bytes{std::stoll(read_file(path))};
    }
    return total;
  }

  [[nodiscard]] bool is_idle_after_all_jobs() const {
    return wait_until([&] { return get_output({"sinfo", "--noheader", "--format=%T"}) == "idle\n"; }, minutes(2));
  }
};

}  // namespace snugjob::testing
