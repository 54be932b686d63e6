// A step that srun starts. In a lowered job it gets the limits that it asked for. In a job that has no batch step on
// this node, it waits until the job's whole request is available.
#pragma once

#include <optional>

#include "guard/policy/step_scaling.hpp"
#include "guard/step/step.hpp"
#include "guard/step/supervisor.hpp"

namespace snugjob::guard {

class SrunStep final : public Step {
 public:
  SrunStep(spank_t spank, const Settings& settings);

  void handle_task_fork(spank_t spank) override;
  void init_privileged_task() override;
  void init_task(spank_t spank) override;
  void handle_task_exit() override;
  void finish() override;

 private:
  std::uint32_t job_id_;
  Settings settings_;
  Loan loan_;
  StepOptions options_;            // as the user gave them to srun
  std::optional<StartGate> gate_;  // only if the job has not begun
  bool is_registered_ = false;
  std::optional<Supervisor> supervisor_;
};

}  // namespace snugjob::guard
