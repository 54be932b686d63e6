// Checks that the job starter protects the jobs of the LSF queues in memory.guard.
#include <unistd.h>

#include <algorithm>
#include <format>

#include "base/strings.hpp"
#include "lsf/starter_coverage.hpp"
#include "setup/check/checks.hpp"
#include "setup/host_probe.hpp"
#include "site/lsf_discovery.hpp"

namespace snugjob {
namespace {

void check_queue_run_limit(const lsf::Queue& queue, const lsf::QueueSnapshot& snapshot, Findings& findings) {
  if (!snapshot.can_modify_running_jobs || queue.default_run_limit.value >= unbounded ||
      lsf::can_extend_run_limit(queue.default_run_limit, queue, snapshot))
    return;
  findings.add_warning(
      std::format("jobs without -W in queue {} are unprotected, because their run limit cannot be extended",
                  sanitize_text(queue.name)),
      "give RUNLIMIT a default and a maximum, of at least twice the default and an hour more");
}

void check_queue_starter(const lsf::Queue& queue, const lsf::QueueSnapshot& snapshot, Findings& findings) {
  const std::string prefix = std::format("jobs in queue {} are unprotected: ", sanitize_text(queue.name));
  const std::string fix =
      std::format("begin its JOB_STARTER with '/PATH/{};', and run badmin reconfig", lsf::starter_file_name);
  const auto path = lsf::find_starter_path(queue.job_starter);
  if (queue.is_remote)
    return findings.add_warning(prefix + "they may run in another cluster", "remove the queue from memory.guard");
  if (!path) return findings.add_warning(prefix + "its JOB_STARTER does not run the starter", fix);
  if (::access(path->c_str(), X_OK) != 0 || find_inaccessible_path(*path, std::nullopt)) {
    return findings.add_error(std::format("not every user can run {}, the JOB_STARTER of queue {}",
                                          sanitize_text(*path), sanitize_text(queue.name)),
                              "install it at that path on every host, with mode 755");
  }
  if (!queue.neighbor_without_starter.empty()) {
    return findings.add_warning(std::format("{}{} runs jobs on its hosts without the starter", prefix,
                                            sanitize_text(queue.neighbor_without_starter)),
                                fix);
  }
  findings.add_ok(std::format("queue {} runs the starter", sanitize_text(queue.name)));
  check_queue_run_limit(queue, snapshot, findings);
}

}  // namespace

void check_starter(const Config& config, Findings& findings) {
  const lsf::QueueSnapshot snapshot = load_lsf_queue_snapshot(config);
  if (!is_snapshot_current(snapshot)) {
    return findings.add_warning("no job is protected without a recent snapshot of the queues",
                                "set lsf.discover to true, and keep `snugjob sync --watch` running");
  }
  if (config.lsf.settings.stamp_mode == lsf::StampMode::none)
    findings.add_warning("no job is protected, because the starter needs the stamp", R"(set lsf.stamp to "lowered")");
  if (!snapshot.can_modify_running_jobs) {
    findings.add_warning("jobs with a run limit are unprotected, because bmod cannot extend it",
                         "set LSB_MOD_ALL_JOBS=Y in lsf.conf, and run badmin mbdrestart");
  }
  const JobFilter& guarded = config.policy.memory.guarded;
  for (const std::string& name : guarded.partitions) {
    if (!std::ranges::contains(snapshot.queues, name, &lsf::Queue::name))
      findings.add_warning(std::format("memory.guard lists {}, which is no queue", sanitize_text(name)), "correct it");
  }
  for (const lsf::Queue& queue : snapshot.queues) {
    if (guarded.match_all || std::ranges::contains(guarded.partitions, queue.name))
      check_queue_starter(queue, snapshot, findings);
  }
}

}  // namespace snugjob
