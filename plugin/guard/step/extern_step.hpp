// The extern step, which starts with the allocation under PrologFlags=Contain. It claims the job's memory from then on.
#pragma once

#include <unistd.h>

#include <mutex>

#include "guard/slurm/spank_items.hpp"
#include "guard/slurm/step_record.hpp"
#include "guard/step/registration.hpp"
#include "guard/step/step.hpp"

namespace snugjob::guard {

class ExternStep final : public Step {
 public:
  explicit ExternStep(spank_t spank)
      : job_id_(get_spank_item<std::uint32_t>(spank, S_JOB_ID)), memory_(get_step_memory(spank).job) {}

  void handle_task_fork(spank_t spank) override {
    Arbiter& arbiter = get_node_arbiter();
    const auto cgroups = find_job_cgroups(arbiter.tree(), ::getpid());
    const std::scoped_lock lock(arbiter.table());
    if (cgroups) try_to_begin(arbiter, find_or_add_job(arbiter, spank, {memory_, memory_}, *cgroups));
  }

  void finish() override {
    Arbiter& arbiter = get_node_arbiter();
    const std::scoped_lock lock(arbiter.table());
    if (JobEntry* const entry = arbiter.table().find_job(job_id_); entry != nullptr && entry->batch_process == 0)
      arbiter.remove_job(*entry);
  }

 private:
  std::uint32_t job_id_;
  MiB memory_;
};

}  // namespace snugjob::guard
