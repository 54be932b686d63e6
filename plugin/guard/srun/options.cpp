#include "guard/srun/options.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <format>

#include "base/error.hpp"
#include "core/job/tres.hpp"
#include "guard/node/job_table.hpp"
#include "guard/slurm/controller.hpp"
#include "guard/slurm/job_variables.hpp"

namespace snugjob::guard {
namespace {

// srun's parsed options, through the functions that Slurm exports for cli_filter plugins (src/common/slurm_opt.h).
class SrunOptions {
 public:
  // Returns nullopt unless the command line or the environment has set the option.
  [[nodiscard]] std::optional<std::string> get(const char* name) const {
    return is_available() && is_set_(options_, name) ? get_value(name) : std::nullopt;
  }

  // Also returns a value that srun has derived from other options.
  [[nodiscard]] std::optional<std::string> get_value(const char* name) const {
    void* text = get_(options_, name);
    if (text == nullptr) return {};
    std::string value = static_cast<const char*>(text);
    free_(&text);
    return value;
  }

  void set(const char* name, const std::string& value) const {
    if (set_(options_, name, value.c_str(), false) != 0)
      throw SchedulerError(std::format("srun refuses --{}={}", name, value));
  }

 private:
  template <typename Function>
  static Function* find_function(const char* name) {
    return reinterpret_cast<Function*>(::dlsym(RTLD_DEFAULT, name));
  }

  [[nodiscard]] bool is_available() const {
    return options_ != nullptr && is_set_ != nullptr && get_ != nullptr && set_ != nullptr && free_ != nullptr;
  }

  using IsSet = bool(void*, const char*);
  using Get = char*(void*, const char*);
  using Set = int(void*, const char*, const char*, bool);
  using Free = void(void**);

  void* options_ = ::dlsym(RTLD_DEFAULT, "opt");
  IsSet* is_set_ = find_function<IsSet>("slurm_option_isset");
  Get* get_ = find_function<Get>("slurm_option_get");
  Set* set_ = find_function<Set>("slurm_option_set");
  Free* free_ = find_function<Free>("slurm_xfree");
};

const char* get_memory_option(Per per) { return per == Per::cpu ? "mem-per-cpu" : "mem"; }

std::string_view get_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

// For `srun --jobid` from outside the job.
std::optional<Loan> fetch_loan(std::uint32_t job_id) {
  const auto job = find_job(job_id, Retry::never);
  const auto stamp = job && job->single_node ? find_stamp(job->admin_comment) : std::nullopt;
  if (!stamp) return {};
  const MiB reserved = job->memory.amount * (job->memory.per == Per::cpu ? job->cpus.value : 1);
  return make_loan(*stamp, job->to_allocation(reserved));
}

std::optional<Loan> find_loan(std::int64_t job_id) {
  if (const auto inherited = parse_loan(get_variable(loan_variable)); inherited && inherited->first == job_id)
    return inherited->second;
  // The variables of an unchanged job show that there is no loan, which saves an RPC for each of its steps.
  const bool is_inside_job =
      parse_integer(get_variable("SLURM_JOB_ID")) == job_id && !get_variable("SLURM_JOB_UID").empty();
  return is_inside_job ? std::nullopt : fetch_loan(static_cast<std::uint32_t>(job_id));
}

StepOptions read_step_options(const SrunOptions& options) {
  const auto get_count = [&](const char* name) {
    const auto count = options.get(name).and_then(parse_integer);
    return count > 0 ? count : std::nullopt;
  };
  StepOptions step{.task_count = get_count("ntasks").or_else([&] { return get_count("ntasks-per-node"); }),
                   .overcommit = options.get("overcommit").has_value()};
  if (const auto cpus = get_count("cpus-per-task")) step.cpus_per_task = Cpus{*cpus};
  for (const Per per : {Per::node, Per::cpu}) {
    if (const auto mebibytes = parse_mebibytes(options.get(get_memory_option(per)).value_or(""), UnitBase::binary))
      step.memory = {round_up_mib(*mebibytes), per};
  }
  return step;
}

}  // namespace

void scale_step_options() {
  ::unsetenv(step_options_variable);
  const SrunOptions options;
  const auto loan = options.get("jobid").and_then(parse_integer).and_then(find_loan);
  if (!loan || !loan->lends_anything()) return;
  StepOptions original = read_step_options(options);
  // Given only --cpus-per-task, srun would start as many tasks as fit the reserved CPUs.
  if (loan->lends_cpus() && original.cpus_per_task && !original.task_count) {
    original.task_count = std::max<std::int64_t>(1, loan->requested_cpus.value / original.cpus_per_task->value);
    options.set("ntasks", std::to_string(*original.task_count));
  }
  const StepOptions scaled = scale_to_reservation(*loan, original);
  if (scaled.memory != original.memory)
    options.set(get_memory_option(scaled.memory->per), std::format("{}M", scaled.memory->amount.value));
  if (scaled.cpus_per_task != original.cpus_per_task) {
    options.set("cpus-per-task", std::to_string(scaled.cpus_per_task->value));
    if (const auto tres = options.get_value("tres-per-task"))
      options.set("tres-per-task", set_tres_cpu_count(*tres, *scaled.cpus_per_task));
  }
  if (scaled.overcommit != original.overcommit) options.set("overcommit", "");
  ::setenv(step_options_variable, format_step_options(original).c_str(), 1);
}

void mark_job_as_submitter() {
  if (const auto loan = parse_loan(get_variable(loan_variable)))
    JobTable::set_submitter_flag(static_cast<std::uint32_t>(loan->first));
  ::unsetenv(loan_variable);
}

}  // namespace snugjob::guard
