// The guard's SPANK entry points. All return ESPANK_SUCCESS, because an error would fail the job or drain the node.

#include <slurm/slurm.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "guard/slurm/log.hpp"
#include "guard/slurmd/monitor.hpp"
#include "guard/srun/options.hpp"
#include "guard/step/batch_step.hpp"
#include "guard/step/extern_step.hpp"
#include "guard/step/srun_step.hpp"
#include "loader/running_version.hpp"

#pragma GCC visibility push(default)
extern "C" {
// The running version, because a `required` plugin that Slurm refuses to load stops slurmd, sbatch and srun.
unsigned int plugin_version = snugjob::loader::detect_running_version();
unsigned int snugjob_build_version = SLURM_VERSION_NUMBER;  // `snugjob check` reads it too
}
#pragma GCC visibility pop

namespace snugjob::guard {
namespace {

// Not a smart pointer: a forked task that fails calls exit(), where a destructor would join a thread that exists only
// in the parent.
Step* current_step = nullptr;

// Slurm's structs differ between series, so on another one the guard must not read them.
bool is_built_for_running_series() { return loader::is_same_series(plugin_version, snugjob_build_version); }

Settings read_settings(int count, char** arguments) {
  std::vector<std::string> errors;
  const Settings settings = parse_settings({arguments, static_cast<std::size_t>(count)}, errors);
  if (spank_context() == S_CTX_SLURMD) std::ranges::for_each(errors, log_info);
  return settings;
}

Step* create_step(spank_t spank, const Settings& settings) {
  const auto step_id = get_spank_item<std::uint32_t>(spank, S_JOB_STEPID);
  if (step_id == SLURM_BATCH_SCRIPT) return new BatchStep(spank, settings);
  if (step_id == SLURM_EXTERN_CONT) return new ExternStep(spank);
  return new SrunStep(spank, settings);
}

template <typename Action>
int run_step_hook(const Action& action) {
  if (current_step != nullptr) run_and_log_errors([&] { action(*current_step); });
  return ESPANK_SUCCESS;
}

// For the hooks that contain_spank runs outside slurmstepd. Does nothing under that setting.
template <typename Action>
int run_in_process_step_hook(const Action& action) {
  return current_step == nullptr || is_contain_spank_enabled() ? ESPANK_SUCCESS : run_step_hook(action);
}

}  // namespace
}  // namespace snugjob::guard

using namespace snugjob::guard;

#pragma GCC visibility push(default)
extern "C" {

// The symbols of the SPANK_PLUGIN macro, declared extern because C++ constants have internal linkage by default.
extern const char plugin_name[] = "snugjob_guard";
extern const char plugin_type[] = "spank";
extern const unsigned int spank_plugin_version = 1;

int slurm_spank_init(spank_t /*spank*/, int count, char** arguments) {
  static std::once_flag once;  // slurmd may initialise its plugins again when it is reconfigured
  if (spank_context() != S_CTX_SLURMD) return ESPANK_SUCCESS;
  run_and_log_errors([&] {
    if (!is_built_for_running_series())
      return log_info("the guard was built for another Slurm series, so this node does not lend");
    read_settings(count, arguments);
    std::call_once(once, start_node_monitor);
  });
  return ESPANK_SUCCESS;
}

int slurm_spank_init_post_opt(spank_t spank, int count, char** arguments) {
  if (!is_built_for_running_series()) return ESPANK_SUCCESS;
  run_and_log_errors([&] {
    if (spank_context() == S_CTX_REMOTE) current_step = create_step(spank, read_settings(count, arguments));
    if (spank_context() == S_CTX_LOCAL) scale_step_options();
    if (spank_context() == S_CTX_ALLOCATOR) mark_job_as_submitter();
  });
  return ESPANK_SUCCESS;
}

int slurm_spank_task_init_privileged(spank_t /*spank*/, int /*count*/, char** /*arguments*/) {
  return run_step_hook([](Step& step) { step.init_privileged_task(); });
}

int slurm_spank_task_init(spank_t spank, int /*count*/, char** /*arguments*/) {
  return run_step_hook([&](Step& step) { step.init_task(spank); });
}

int slurm_spank_task_post_fork(spank_t spank, int /*count*/, char** /*arguments*/) {
  return run_in_process_step_hook([&](Step& step) { step.handle_task_fork(spank); });
}

int slurm_spank_task_exit(spank_t /*spank*/, int /*count*/, char** /*arguments*/) {
  return run_in_process_step_hook([](Step& step) { step.handle_task_exit(); });
}

int slurm_spank_exit(spank_t /*spank*/, int /*count*/, char** /*arguments*/) {
  run_step_hook([](Step& step) { step.finish(); });
  delete std::exchange(current_step, nullptr);
  return ESPANK_SUCCESS;
}
}
#pragma GCC visibility pop
