#include "replay/job_list.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "accounting/format_detection.hpp"

namespace snugjob {

JobList collect_jobs(const std::function<void(JobSink&)>& read_jobs, std::vector<std::string>& skipped_lines) {
  JobList jobs;
  JobSink sink([&](const FinishedJob& job) { jobs.push_back(job); });
  read_jobs(sink);
  skipped_lines = sink.format_skip_summary();
  sort_by_submit_time(jobs);
  return jobs;
}

JobList read_job_list(const std::string& path, std::vector<std::string>& skipped_lines,
                      const lsf::ClusterSettings& lsf_settings) {
  const auto read_jobs = [&](JobSink& sink) {
    sink.lsf_settings = lsf_settings;
    InputStream input(path);
    read_history(input, sink);
  };
  return collect_jobs(read_jobs, skipped_lines);
}

void sort_by_submit_time(JobList& jobs) {
  for (FinishedJob& job : jobs) job.submit_time = std::min(job.submit_time, job.start_time);

  // Sorts indices and permutes in place: a stable sort of the jobs would allocate a buffer of jobs.size() / 2 jobs.
  std::vector<std::size_t> source_index(jobs.size());
  std::ranges::iota(source_index, 0);
  std::ranges::stable_sort(source_index, [&](auto a, auto b) { return jobs[a].submit_time < jobs[b].submit_time; });
  for (std::size_t cycle_start = 0; cycle_start < jobs.size(); ++cycle_start) {
    std::size_t index = cycle_start;
    while (source_index[index] != cycle_start) {
      std::swap(jobs[index], jobs[source_index[index]]);
      index = std::exchange(source_index[index], index);
    }
    source_index[index] = index;
  }
}

}  // namespace snugjob
