// Loads a complete job history into memory, for replay.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "accounting/job_sink.hpp"
#include "core/job/finished_job.hpp"
#include "lsf/cluster_settings.hpp"

namespace snugjob {

// Sorted by submit time, with submit <= start for every job.
using JobList = std::deque<FinishedJob>;

inline std::int64_t get_node_count(const FinishedJob& job) { return std::max<std::int64_t>(job.node_count, 1); }

// At least one for each node, and at most one for each CPU, which steps can exceed with --overcommit.
inline std::int64_t get_task_count(const FinishedJob& job) {
  return std::max(get_node_count(job), std::min(job.task_count, job.requested_cpus.value_or(Cpus{unbounded}).value));
}

void sort_by_submit_time(JobList& jobs);

// Returns the jobs that read_jobs() passes to its sink. Sets skipped_lines to one line per reason why rows were
// skipped.
JobList collect_jobs(const std::function<void(JobSink&)>& read_jobs, std::vector<std::string>& skipped_lines);

// The same for a file in any format that `import` supports.
JobList read_job_list(const std::string& path, std::vector<std::string>& skipped_lines,
                      const lsf::ClusterSettings& lsf_settings = {});

}  // namespace snugjob
