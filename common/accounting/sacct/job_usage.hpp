// Computes a job's memory and CPU usage from its Slurm accounting record and steps.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "accounting/job_sink.hpp"

namespace snugjob {

struct SacctStep {
  bool spans_job = false;  // the batch script, the extern step or an interactive shell
  bool out_of_memory = false;
  bool finished = true;
  bool is_task_count_known = true;
  double start = 0;
  double end = 0;
  std::int64_t node_count = 1;
  std::int64_t task_count = 1;
  double max_task_mib = 0;    // MaxRSS; 0 if not sampled
  double total_task_mib = 0;  // the sum of the tasks' peaks
};

struct SacctRecord {
  FinishedJob job;  // usage is unset; start_time and end_time are 0 if unknown
  std::optional<Outcome> outcome;
  std::optional<MiB> allocated_memory;
  double cpu_seconds = 0;
  double run_seconds = 0;  // excludes time spent suspended
  std::string admin_comment;
  std::vector<SacctStep> steps;
  std::int64_t line = 0;
};

// Appends `sluid`, if it is not empty, to the space-separated ids in job.raw_id. Slurm 26.05 names cgroups by SLUID.
void add_sluid(FinishedJob& job, std::string_view sluid);

// Computes the usage of record.job and passes the job to `sink`, or counts it as skipped.
void accept_sacct_record(SacctRecord& record, JobSink& sink);

}  // namespace snugjob
