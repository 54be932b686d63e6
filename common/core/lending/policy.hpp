// The lending policy of one node: which jobs may begin, and which must be paused, so that memory never runs out.
//
// It is the banker's algorithm. A job's claim is its original request. An unchanged job holds its whole claim, and a
// lowered job holds what it uses. The node is safe if the lowered jobs can reach their claims one after another, each
// with the memory that the earlier ones have released.
#pragma once

#include <optional>
#include <span>

#include "base/units.hpp"

namespace snugjob::lending {

enum class RunState { delayed, running, paused };  // delayed: allocated to the node, but none of its code has run

// When a lowered job will release its memory. The policy never relies on an unchanged job to end.
enum class Lifetime {
  ending,      // cancelled or timed out, so it needs no more memory to end
  bounded,     // it has a time limit, and waits for no other job
  indefinite,  // it has no time limit, or has submitted jobs that it may be waiting for
  suspended,   // by the scheduler, perhaps until another job on the node has ended
};

struct JobMemory {
  Bytes claim;
  Bytes reserved;    // by the scheduler
  Bytes used;        // unreclaimable and resident
  Bytes persistent;  // the part of `used` that may outlive the job, such as files in /dev/shm
  bool is_lowered = false;
  Lifetime lifetime = Lifetime::bounded;
  RunState state = RunState::delayed;
  bool is_growing = false;  // `used` has risen since the previous update
  bool is_overdue = false;  // if delayed: later jobs must not starve it. If paused: it may run at its own risk
};

struct NodeLimits {
  Bytes capacity;     // available to all jobs together
  Bytes schedulable;  // what the scheduler allocates. Claims that total no more than this are never delayed or paused
  Bytes margin;       // the most that all running jobs together can grow before a pause takes effect
  Bytes reserve;      // free beyond `capacity`. It is never lent, and only ends a stall
};

// The banker's test, for the jobs that are not delayed.
bool is_safe(std::span<const JobMemory> jobs, const NodeLimits& limits);

// True if the claims of the jobs that are not delayed exceed limits.schedulable.
bool is_overcommitted(std::span<const JobMemory> jobs, const NodeLimits& limits);

// Sets the state of each job. `jobs` is in order of arrival. A safe node stays safe if the running jobs grow by at most
// limits.margin before the next update.
void update_run_states(std::span<JobMemory> jobs, const NodeLimits& limits);

// Returns how much the running jobs can grow in total before the node is unsafe, or nullopt if there is no bound.
std::optional<Bytes> compute_growth_allowance(std::span<const JobMemory> jobs, const NodeLimits& limits);

}  // namespace snugjob::lending
