// The usage report: the guard's measurements of a job, stored next to the stamp as one token of AdminComment.
//
// The guard writes it just before the job ends, so slurmctld keeps it with the job record and accounting gets a copy.
// Slurm rejects updates to a finished job, so a job that was cancelled or timed out has no report.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"

namespace snugjob {

// A lowered job could not get the memory that it originally requested.
struct LendingFailure {
  enum class Cause {
    node_out_of_memory,  // a pause outlasted max_pause; in release 0.1.0, the job was killed
    cannot_lend,         // the node's Slurm settings or an error prevented the guard from raising the limit
  };

  Cause cause = Cause::node_out_of_memory;
  std::int64_t restart_count = 0;  // identifies the affected run
  std::string node;
  MiB reserved;
  MiB peak;  // of that run: a lower bound on the job's requirement
  bool requeued = false;

  bool operator==(const LendingFailure&) const = default;
};

struct UsageReport {
  std::int64_t restart_count = 0;  // identifies the measured run: a requeued job keeps its previous run's report
  std::optional<MiB> peak;         // on the batch node, over all steps, excluding page cache

  // The mean number of busy CPUs in each tenth of the run time, sorted in ascending order. May be empty.
  std::vector<double> cpu_profile;

  bool lent = false;                              // the limit was above the reservation
  std::optional<LendingFailure> lending_failure;  // of this run, or carried over from a previous one

  std::optional<MiB> mean_memory;  // over the run time, measured like `peak`
  std::int64_t pause_count = 0;
  Seconds paused_time;
  Seconds start_delay;            // on the node, before the script began
  std::int64_t return_count = 0;  // how many of the job's restarts came before its script began

  bool operator==(const UsageReport&) const = default;
};

// Returns nullopt if `field` has no report, a corrupt one, or one with a newer format version.
std::optional<UsageReport> find_usage_report(std::string_view field);

// Returns `field` with `report` added or replacing the existing one; other text is preserved.
std::string set_usage_report(std::string_view field, const UsageReport& report);

// Returns a one-sentence explanation for the job's owner.
std::string to_string(const LendingFailure& failure);

}  // namespace snugjob
