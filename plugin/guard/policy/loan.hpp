// Decides which jobs are lent memory, and converts the sizes of their steps between the request and the reservation.
#pragma once

#include <optional>

#include "core/annotations/stamp.hpp"

namespace snugjob::guard {

// A job's memory and CPUs on this node. What is reserved equals what is requested unless it was lowered.
struct Loan {
  MiB reserved;
  MiB requested;
  Cpus reserved_cpus{1};
  Cpus requested_cpus{1};

  [[nodiscard]] bool lends_memory() const { return reserved < requested; }
  [[nodiscard]] bool lends_cpus() const { return reserved_cpus < requested_cpus; }
  [[nodiscard]] bool lends_anything() const { return lends_memory() || lends_cpus(); }
  bool operator==(const Loan&) const = default;
};

// The resources allocated to a single-node job.
struct JobAllocation {
  MemoryRequest request;  // the current value in slurmctld
  MiB memory;
  Cpus cpus;
  Cpus cpus_per_task{1};
  std::optional<std::int64_t> task_count;
};

// Returns the memory limit of the job's original request. Returns nullopt if allocation.memory is at least that, or if
// the owner has edited the request.
std::optional<MiB> compute_lending_limit(const Stamp& stamp, const JobAllocation& allocation);

// CPUs are lent only to a job that was sized to borrow, and whose owner has not edited them.
Loan make_loan(const Stamp& stamp, const JobAllocation& allocation);

// Returns the stamp for a job that is requeued with `request` and its original CPUs, and must not be lowered again.
Stamp make_requeue_stamp(Stamp stamp, const MemoryRequest& request);

}  // namespace snugjob::guard
