// A state directory of an LSF site, with helpers that write spool files and merge them as `sync` does.
#pragma once

#include <unistd.h>

#include "decision_log/log_files.hpp"
#include "decision_log/query.hpp"
#include "os/clock.hpp"
#include "os/user.hpp"
#include "site/slurm_user.hpp"
#include "state/state_directory.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"
#include "sync/job_matching.hpp"
#include "sync/metrics.hpp"
#include "sync/spool_merge.hpp"

namespace snugjob::testing {

struct DecisionLogFixture : TestDirectory {
  DecisionLogFixture() {
    config.state_dir = get_path("state");
    config.sync.scheduler = Scheduler::lsf;
    create_directory(config.state_dir, 0755);
    create_monitoring_directories(config);
  }

  [[nodiscard]] std::string make_log_line(const std::string& name, MiB memory, Reason reason = Reason::observed) const {
    DecisionEvent event = make_decision_event({.identity = {user, name, "a secret comment"},
                                               .script = "a secret script",
                                               .request = {.memory = MemoryRequest{memory}}},
                                              {.memory = {reason, memory, MiB{100}}}, ::getuid());
    event.time = now;
    return format_log_entry(event);
  }

  void append_to_spool(const std::string& lines) const {
    append_lines(open_log_file(get_spool_path(), 1 << 20), lines, get_spool_path());
  }
  [[nodiscard]] std::string get_spool_path() const {
    return StateDirectory(config.state_dir).get_esub_spool_path(::getuid());
  }

  void enqueue_job(const std::string& id, const std::string& name, MiB memory, Seconds submit_delay = {}) {
    queue.push_back({.id = id,
                     .job = {.identity = {user, name}, .request = {.memory = MemoryRequest{memory}}},
                     .submit_time = (now + submit_delay).to_double()});
  }

  std::string merge_and_write_metrics() {
    History history(config.state_dir);
    rotate_spool_files(config);
    const std::vector<std::string> warnings = merge_spool_files(config, queue, history, now);
    write_sync_metrics(config, history, now);
    return join(warnings, "\n");
  }

  [[nodiscard]] std::optional<Reason> find_logged_reason(const std::string& id) const {
    const auto found = find_decision(config, user, id);
    return found ? std::optional(found->memory.reason) : std::nullopt;
  }

  [[nodiscard]] std::string read_metrics() const { return read_file(get_path("state/metrics/snugjob.prom")); }

  Config config;
  std::string user = get_current_user_name();
  Seconds now = get_current_time();
  std::vector<ListedJob> queue;
};

}  // namespace snugjob::testing
