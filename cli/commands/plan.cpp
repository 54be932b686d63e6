// snugjob plan: how many nodes of each type a queue needs.

#include <print>

#include "base/error.hpp"
#include "command.hpp"
#include "plan/plan.hpp"

namespace snugjob::provision {
namespace {

class PlanCommand : public Command {
 public:
  void declare_options(Options& options) override {
    options.add_option("--jobs", settings_.jobs_path,
                       "A table of seconds, memory_mib, cpus, scratch_mib and preemptible (default: the live queue)");
    options.add_flag("--as-requested", settings_.as_requested,
                     "Size queued jobs as they were submitted, not as they were lowered");
    options.add_option("--catalog", settings_.catalogs,
                       "Take the types from this catalog, as `generate` does (default: the site's types)");
    options.add_option("--type", settings_.types, "NAME or NAME:MAXIMUM from the catalog; every type if none is named");
    options.add_option("--target-time", settings_.scaler.horizon.target_time,
                       "Seconds by which every job starts (default: 1800)");
    options.add_option("--billing-period", settings_.scaler.horizon.billing_period,
                       "Billing increment of a node, in seconds (default: 3600)");
    options.add_option("--min", settings_.min_nodes, "NAME:COUNT, the minimum node count of a type");
    options.add_option("--max", settings_.max_nodes,
                       "NAME:COUNT, the maximum node count of a type (default: its configured count)");
    options.add_option("--state", settings_.state_path, "File that stores estimates between runs");
    options.add_option("--smoothing", smoothing_,
                       "Weight of the last run's estimate, 0 to 0.9 (default with --state: 0.1)");
    options.add_option("--running", settings_.running_nodes,
                       "NAME:COUNT, the preemptible nodes obtained for the previous plan");
    options.add_option("--compensation", settings_.scaler.compensation,
                       "Non-preemptible nodes to add for each missing preemptible one, 0 to 1");
    options.add_format_option(settings_.format, {"text", "csv", "json"});
  }

  ExitCode run(const Invocation& invocation) override {
    validate_options();
    std::print("{}", plan_nodes(invocation.read_config(), settings_, print_diagnostic));
    return exit_success;
  }

 private:
  void validate_options() {
    const auto require_condition = [](bool satisfied, const char* option, const char* message) {
      if (!satisfied) throw InputError(option, message);
    };
    const auto [target_time, billing_period] = settings_.scaler.horizon;
    settings_.scaler.smoothing = smoothing_.value_or(settings_.state_path ? 0.1 : 0);
    require_condition(target_time >= 0 && target_time <= days(366).value, "--target-time",
                      "expected 0 seconds to a year");
    require_condition(billing_period >= 1 && billing_period <= days(366).value, "--billing-period",
                      "expected 1 second to a year");
    require_condition(settings_.scaler.smoothing >= 0 && settings_.scaler.smoothing <= 0.9, "--smoothing",
                      "expected 0 to 0.9");
    require_condition(settings_.scaler.compensation >= 0 && settings_.scaler.compensation <= 1, "--compensation",
                      "expected 0 to 1");
    require_condition(settings_.state_path || (settings_.scaler.smoothing == 0 && settings_.scaler.compensation == 0),
                      "--state", "required by --smoothing and --compensation");
    require_condition(settings_.types.empty() || !settings_.catalogs.empty(), "--type", "requires --catalog");
  }

  PlanSettings settings_;
  std::optional<double> smoothing_;
};

const CommandRegistration<PlanCommand> plan_registration("plan", "Compute how many nodes of each type a queue needs");

}  // namespace
}  // namespace snugjob::provision
