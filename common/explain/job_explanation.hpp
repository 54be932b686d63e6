// The decisions made for a submitted job, as `explain JOBID` prints them.
#pragma once

#include <json/value.h>

#include <optional>
#include <string>
#include <vector>

#include "core/annotations/usage_report.hpp"
#include "decision_log/entry.hpp"
#include "scheduler/client.hpp"

namespace snugjob {

struct JobExplanation {
  enum class Source { none, stamp, decision_log };

  std::string id;
  JobIdentity identity;
  std::string state;
  Source source = Source::none;  // of the original request; if none, the reasons in memory and cpus are invalid
  Sizing<MiB> memory;
  Sizing<Cpus> cpus;
  bool has_cpu_reason = false;  // a stamp stores only the memory reason
  LimitMode limit = LimitMode::hard;
  std::string job_class;
  std::string unprotected_reason;
  std::vector<std::string> history_lines;
  std::optional<UsageReport> usage;
  std::optional<PauseNotice> pause;  // set while the job waits for memory on its node
  bool never_starts = false;
  std::vector<std::string> blocking_reasons;  // why a pending job cannot start
};

// The scheduler's data in `listed_job` takes precedence; `log_entry` supplies the fields that it lacks.
JobExplanation make_job_explanation(const ListedJob& listed_job, const std::optional<DecisionLogEntry>& log_entry);

// For a job that the scheduler no longer lists.
JobExplanation make_job_explanation(const DecisionLogEntry& log_entry, const std::string& user);

std::string to_text(const JobExplanation& explanation);
Json::Value to_json(const JobExplanation& explanation);

}  // namespace snugjob
