#include "cluster/fit/trial_cluster.hpp"

#include <format>
#include <map>
#include <stdexcept>

#include "base/strings.hpp"
#include "explain/submission.hpp"
#include "os/file.hpp"
#include "scheduler/live_catalog.hpp"

namespace snugjob::testing {
namespace {

// A job in `sentinel` that is queued behind a blocked one can be started only by the backfill scheduler.
constexpr const char* trial_settings =
    "SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=1,"
    "default_queue_depth=1000\n"
    "NodeName=z1 NodeAddr=127.0.1.1 State=CLOUD Features=occupied\nNodeName=z2 NodeAddr=127.0.1.2 State=CLOUD\n"
    "PartitionName=sentinel Nodes=z[1-2] Hidden=YES MaxTime=1\n";

// slurm.conf without nodes and partitions: sbatch does not need them, and would spend most of its time parsing them.
constexpr const char* client_conf = "/etc/slurm/client.conf";

void write_client_conf() {
  std::vector<std::string> lines = split_tokens(read_file(TestCluster::slurm_conf), "\n");
  std::erase_if(lines, [](const std::string& line) {
    return line.starts_with("Node") || line.starts_with("PartitionName=") || line.starts_with("Licenses=");
  });
  write_file_atomically(client_conf, join(lines, "\n") + "\n");
}

ProcessResult run_client(Arguments command) {
  return run_process({std::move(command), {std::string("SLURM_CONF=") + client_conf}});
}

Arguments append_job(const std::string& command_line, const Arguments& job) {
  Arguments command = split_tokens(command_line);
  command.append_range(job);
  command.emplace_back("--wrap=true");
  return command;
}

ProcessResult run_sbatch_as_alice(const std::string& option, const Arguments& job) {
  return run_client(append_job("setpriv --reuid alice --regid alice --clear-groups sbatch -D/ " + option, job));
}

std::string submit_sentinel(const Arguments& options = {}) {
  const ProcessResult result = run_client(append_job("sbatch --parsable --partition=sentinel", options));
  if (result.status != 0) throw std::runtime_error(result.errors);
  return std::string(trim(result.output));
}

void wait_or_throw(std::string_view description, const std::function<bool()>& condition) {
  if (!wait_until(condition)) throw std::runtime_error(std::format("timed out waiting until {}", description));
}

// The states and reasons of the jobs that have not ended, by job id.
std::map<std::string, std::string> list_job_states() {
  std::map<std::string, std::string> states;
  for (const std::string& line :
       split_tokens(run_client({"squeue", "--all", "--noheader", "--format=%i %T %r"}).output, "\n"))
    states.emplace(split_once(line, ' '));
  return states;
}

std::int64_t count_main_scheduler_cycles() {
  constexpr std::string_view label = "Total cycles:";
  const std::string report = run_client({"sdiag"}).output;
  return parse_integer(split_tokens(report.substr(report.find(label) + label.size())).at(0)).value();
}

// Returns once both schedulers have tried every job that was submitted before the call.
void wait_for_schedulers() {
  const std::int64_t cycle_count = count_main_scheduler_cycles();
  const std::string sentinel_id = submit_sentinel();
  wait_or_throw("both schedulers have run", [&] {
    return list_job_states()[sentinel_id].starts_with("CONFIGURING") && count_main_scheduler_cycles() > cycle_count;
  });
  run_client({"scancel", sentinel_id});
}

const Arguments& get_probe_job() {
  static const Arguments job{"--partition=probe", "--time=2"};
  return job;
}

}  // namespace

TrialCluster::TrialCluster(const RandomCluster& random_cluster)
    : cluster_(
          {.slurm_conf = random_cluster.format_slurm_conf() + trial_settings,
           .plugin = true,
           .accounting = random_cluster.settings.contains("AccountingStorageEnforce"),
           .before_start = [&] { write_file_atomically("/etc/slurm/gres.conf", random_cluster.format_gres_conf()); }}) {
  write_client_conf();
  apply_commands(random_cluster);
  // The probe partition is created last, so its rejection shows that the hook's view is complete.
  cluster_.get_output({"scontrol", "create", "PartitionName=probe", "MaxTime=1", "Hidden=YES"});
  wait_or_throw("the hook rejects the probe job", [&] { return !get_hook_rejection(get_probe_job()).empty(); });
  catalog_ = fetch_slurm_catalog({}, slurm::FitContext::simulated_hook);
}

void TrialCluster::apply_commands(const RandomCluster& random_cluster) const {
  std::string sacctmgr_commands;
  std::string scontrol_commands;
  for (const IsolatedCase& isolated_case : random_cluster.cases) {
    sacctmgr_commands += isolated_case.sacctmgr_commands;
    scontrol_commands += isolated_case.scontrol_commands;
  }
  if (!sacctmgr_commands.empty()) {
    cluster_.get_output({"sacctmgr", "--immediate", "--quiet"}, User::root,
                        sacctmgr_commands + "add qos last\nadd account last\nadd user alice account=last\nexit\n");
    const Arguments job{"--partition=sentinel", "--account=last", "--time=2"};
    wait_or_throw("the hook has the last association", [&] { return !get_hook_rejection(job).empty(); });
  }
  cluster_.get_output({"scontrol"}, User::root, scontrol_commands + "exit\n");
}

std::string TrialCluster::get_hook_rejection(const Arguments& job) const {
  const std::string errors = run_sbatch_as_alice("--test-only", job).errors;
  return errors.contains("snugjob:") ? errors : "";
}

std::string TrialCluster::get_explain_command_rejection(const Arguments& job) const {
  const ProcessResult result = cluster_.run(append_job("snugjob explain --user alice -- sbatch", job));
  if (result.status > 1) throw std::runtime_error(result.errors);
  return result.status == 1 ? result.output : "";
}

std::string TrialCluster::get_explain_rejection(const Arguments& job) const {
  const SubmissionExplanation explanation =
      explain_submission({.command_line = append_job("sbatch", job), .user = "alice", .slurm_catalog = &catalog_}, {},
                         [](const std::string& warning) { throw std::runtime_error(warning); });
  return is_rejected(explanation) ? to_text(explanation) : "";
}

void TrialCluster::turn_fit_off() {
  write_file_atomically(TestCluster::snugjob_json, R"({"fit": {"mode": "off"}})");
  wait_or_throw("fit is off", [&] { return get_hook_rejection(get_probe_job()).empty(); });
  // The first job holds z1 for good, and the second blocks the partition for the main scheduler.
  for (int count = 0; count < 2; ++count) submit_sentinel({"--constraint=occupied"});
}

std::vector<SlurmOutcome> TrialCluster::try_jobs(const std::vector<Arguments>& jobs) {
  if (!std::exchange(is_fit_off_, true)) turn_fit_off();
  std::vector<ProcessResult> submissions;
  submissions.reserve(jobs.size());
  for (const Arguments& job : jobs) submissions.push_back(run_sbatch_as_alice("--parsable", job));
  wait_for_schedulers();
  std::map<std::string, std::string> states = list_job_states();
  std::vector<SlurmOutcome> outcomes;
  Arguments cancel_command{"scancel"};
  for (const ProcessResult& submission : submissions) {
    const std::string job_id(trim(submission.output));
    const std::string state = submission.status == 0 ? states[job_id] + "\n" : "";
    outcomes.push_back({state.starts_with("CONFIGURING"), submission.errors + state});
    if (submission.status == 0) cancel_command.push_back(job_id);
  }
  run_client(cancel_command);
  wait_or_throw("only the two blocking jobs are left", [] { return list_job_states().size() == 2; });
  return outcomes;
}

}  // namespace snugjob::testing
