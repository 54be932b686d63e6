// Stubs for the symbols that slurmctld provides to the hook: its allocator, its log and its client API.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "job_submit/slurm_api.hpp"

namespace snugjob::testing {

// The number of blocks from Slurm's allocator that are not yet freed. Freeing any other pointer aborts.
std::size_t count_slurm_allocations();

// Returns and clears the logged lines, each as "info: TEXT\n" or "error: TEXT\n".
std::string take_slurm_log();

// The stub controller has one node, n1, with 8 CPUs, in the default partition "main".
struct StubController {
  std::atomic<std::uint64_t> node_memory_mib = 0;
  std::atomic<bool> is_down = false;  // RPCs fail
  std::atomic<bool> is_busy = false;  // RPCs block, as they do while the hook's caller holds slurmctld's locks
};
inline StubController stub_controller;

// Increments last_part_update, as `scontrol update` does.
void mark_partition_updated();

// A batch job of root with no resource options. Like slurmctld, it frees the strings that the hook may replace.
struct JobDesc : job_desc_msg_t {
  JobDesc();
  JobDesc(const JobDesc&) = delete;
  JobDesc& operator=(const JobDesc&) = delete;
  ~JobDesc();

  // Sets a field that the hook only reads.
  static void set_text(char*& field, const char* text) { field = const_cast<char*>(text); }

  void set_environment(const std::vector<std::string>& entries);
  [[nodiscard]] std::string format_environment() const;  // separated by spaces
};

}  // namespace snugjob::testing
