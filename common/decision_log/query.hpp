// Looks up a job in its owner's decision log and lending failure log, with the caller's permissions.
#pragma once

#include <optional>
#include <string>

#include "config/config.hpp"
#include "core/annotations/usage_report.hpp"
#include "decision_log/entry.hpp"

namespace snugjob {

// Returns nullopt if the log of `user` has no entry for `job_id`, or if the caller cannot read it.
std::optional<DecisionLogEntry> find_decision(const Config& config, const std::string& user, const std::string& job_id);

// Returns the job's latest failure, or nullopt if it has none or the caller cannot read the log.
std::optional<LendingFailure> find_lending_failure(const Config& config, const std::string& user,
                                                   const std::string& job_id);

// Returns the rotated and the current file, after a leading newline, so that every line is preceded by one. Each line
// is "JOB_ID USAGE_REPORT".
std::string read_lending_failure_log(const std::string& current_path);

}  // namespace snugjob
