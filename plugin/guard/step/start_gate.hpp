// Holds the forked tasks of a step before they execute the user's program.
#pragma once

#include <atomic>

#include "os/file.hpp"

namespace snugjob::guard {

// Constructed in slurmstepd before it forks the tasks.
class StartGate {
 public:
  StartGate();

  // In slurmstepd. Releases every task, also those that have not yet called wait_until_open().
  void open();

  // In a task. Slurm's signals end the task as usual. If slurmstepd dies first, the task exits.
  void wait_until_open();

 private:
  FileDescriptor read_end_;
  FileDescriptor write_end_;
  std::atomic<bool> is_open_ = false;
};

}  // namespace snugjob::guard
