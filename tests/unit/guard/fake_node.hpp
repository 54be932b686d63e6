// A node's /sys/fs/cgroup, /proc and /run as plain files, in the layout of cgroup v1 or v2.
#pragma once

#include <format>

#include "cgroup/cgroup_tree.hpp"
#include "support/test_directory.hpp"

namespace snugjob::guard {

struct FakeUsage {
  std::int64_t anonymous_mib = 0;
  std::int64_t shared_mib = 0;
  std::int64_t cache_mib = 0;
};

template <int cgroup_version>
class FakeNode : public testing::TestDirectory {
 public:
  static constexpr bool is_v2 = cgroup_version == 2;
  static constexpr const char* limit_file = is_v2 ? "memory.max" : "memory.limit_in_bytes";

  FakeNode() {
    if (is_v2) write_file("cgroup/cgroup.controllers", "cpu memory\n");
    set_available_memory(100'000);
  }

  [[nodiscard]] CgroupTree make_tree() const { return CgroupTree(get_path("cgroup"), get_path("proc")); }

  // Relative to this directory.
  static std::string get_jobs_name(std::string_view controller = "memory") {
    return is_v2 ? "cgroup/slurmstepd.scope" : std::format("cgroup/{}/slurm", controller);
  }
  static std::string get_job_name(int job, std::string_view controller = "memory") {
    return std::format("{}/job_{}", get_jobs_name(controller), job);
  }
  static std::string get_freezer_file(int job, std::string_view step = "batch") {
    return std::format("{}/step_{}/{}", get_job_name(job, "freezer"), step,
                       is_v2 ? "user/task_0/cgroup.freeze" : "freezer.state");
  }

  // The step's only process has the id `job`.
  void add_step(int job, std::string_view step = "batch") {
    const std::string location = std::format("job_{}/step_{}", job, step);
    write_file(std::format("proc/{}/cgroup", job),
               is_v2 ? std::format("0::/slurmstepd.scope/{}/user/task_0\n", location)
                     : std::format("6:freezer:/slurm/{0}\n4:memory:/slurm/{0}/task_0\n2:cpu,cpuacct:/\n", location));
    write_file(get_freezer_file(job, step), is_v2 ? "0\n" : "THAWED\n");
    write_file(std::format("{}/step_{}/cgroup.procs", get_job_name(job), step), std::format("{}\n", job));
    set_usage(get_job_name(job), {});
  }

  void set_usage(const std::string& cgroup, const FakeUsage& usage) {
    const auto [anonymous, shared, cache] = usage;
    write_file(
        cgroup + "/memory.stat",
        is_v2 ? std::format("anon {}\nfile {}\nshmem {}\nanon_thp 0\ninactive_file {}\nactive_file 0\n",
                            anonymous << 20, (shared + cache) << 20, shared << 20, cache << 20)
              : std::format("rss 0\nshmem 0\ntotal_rss {}\ntotal_rss_huge 0\ntotal_shmem {}\ntotal_inactive_file {}\n",
                            anonymous << 20, shared << 20, cache << 20));
    write_file(cgroup + (is_v2 ? "/memory.current" : "/memory.usage_in_bytes"),
               std::format("{}\n", (anonymous + shared + cache) << 20));
  }

  void set_available_memory(std::int64_t mebibytes) {
    write_file("proc/meminfo", std::format("MemTotal:  999999999 kB\nMemAvailable:   {} kB\n", mebibytes << 10));
  }

  [[nodiscard]] bool is_frozen(int job, std::string_view step = "batch") const {
    return read_kernel_file(get_path(get_freezer_file(job, step))).starts_with(is_v2 ? "1" : "FROZEN");
  }

  // As Slurm does to suspend a job.
  void freeze_batch_step(int job) {
    is_v2 ? write_file(get_job_name(job) + "/step_batch/user/cgroup.freeze", "1\n")
          : write_file(get_freezer_file(job), "FROZEN\n");
  }
};

using CgroupVersions = std::tuple<FakeNode<1>, FakeNode<2>>;

}  // namespace snugjob::guard
