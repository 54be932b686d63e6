// A real node of two cores, to which Slurm confines its jobs, and the program that they run.
#pragma once

#include <algorithm>
#include <filesystem>
#include <format>
#include <thread>
#include <vector>

#include "base/strings.hpp"
#include "cluster/support/test_cluster.hpp"
#include "os/file.hpp"

namespace snugjob::testing {

inline constexpr Cpus bench_node_cpus{2};
inline constexpr MiB bench_node_memory{2048};

// bench_compute_job, beside the running benchmark.
inline std::filesystem::path get_compute_job_path() {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("bench_compute_job");
}

// The cluster's jobs have bench_compute_job on their PATH.
inline ClusterOptions make_two_core_options() {
  if (std::thread::hardware_concurrency() != bench_node_cpus.value)
    throw InputError("this benchmark needs a host with exactly two CPUs");
  return {.slurm_conf = std::format("NodeName=node1 CPUs={} RealMemory={}\nTaskPlugin=task/affinity,task/cgroup\n"
                                    "MinJobAge=7200",
                                    bench_node_cpus.value, bench_node_memory.value),
          .slurmd = true,
          .memory_cap = bench_node_memory,
          .before_start = [] {
            write_file_atomically("/etc/slurm/cgroup.conf", "ConstrainCores=yes\n");
            write_file_atomically("/run/cluster/bin/bench_compute_job", read_file(get_compute_job_path()), 0755);
          }};
}

inline double compute_median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

// The units of work that one thread of bench_compute_job does in a second on this host.
inline double measure_units_per_second() {
  constexpr int unit_count = 1000;
  std::vector<double> rates;
  for (int run = 0; run < 5; ++run) {
    const ProcessResult result =
        run_process({.arguments = {get_compute_job_path(), "0", "32", std::to_string(unit_count), "0"}});
    rates.push_back(unit_count / parse_double(trim(result.errors)).value());
  }
  return compute_median(rates);
}

}  // namespace snugjob::testing
