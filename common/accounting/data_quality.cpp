#include "accounting/data_quality.hpp"

#include <format>

#include "base/strings.hpp"

namespace snugjob {

void DataQualityCheck::add_job(const FinishedJob& job) {
  if (job.outcome != Outcome::completed) return;
  ++completed_count_;
  missing_peak_count_ += int{!job.peak_memory};
  peak_at_limit_count_ += int{job.peak_at_limit};
  over_request_count_ += int{job.requested_memory && job.peak_memory &&
                             job.peak_memory->to_double() > 1.1 * job.requested_memory->to_double()};
  missing_request_count_ += int{!job.requested_memory};
  missing_cpu_usage_count_ += int{!job.mean_cpus};
  missing_user_count_ += int{job.identity.user.empty()};
  // Snakemake names all jobs of a run with one UUID, and puts the rule in the comment.
  missing_comment_count_ += int{job.identity.comment.empty() && ends_with_uuid(job.identity.name)};
}

std::vector<std::string> DataQualityCheck::get_warnings() const {
  std::vector<std::string> warnings;
  const auto check_threshold = [&](std::int64_t job_count, double max_fraction, std::string_view message) {
    if (static_cast<double>(job_count) <= max_fraction * static_cast<double>(completed_count_)) return;
    warnings.push_back(std::format("{} of {} {}", job_count, format_count(completed_count_, "completed job"), message));
  };
  check_threshold(
      missing_peak_count_, 0.25,
      missing_peak_count_ == completed_count_
          ? "have no memory usage recorded, so nothing can be predicted. On Slurm, set "
            "JobAcctGatherType=jobacct_gather/cgroup or install the guard, and export MaxRSS and NTasks with steps (no "
            "-X)"
          : "have no memory usage recorded, and are not used for prediction. Jobs shorter than the sampling "
            "interval are missed: "
            "shorten it (JobAcctGatherFrequency), or install the guard. Jobs with srun steps also need the NTasks "
            "column");
  check_threshold(
      peak_at_limit_count_, 0,
      "peaked at their memory limit, which may be page cache, so their real usage is unknown and they cannot "
      "justify lowering. Install the guard, which excludes page cache");
  check_threshold(
      over_request_count_, 0.05,
      "used more memory than they requested, so limits are not enforced or shared pages are counted for each "
      "process. On Slurm, set ConstrainRAMSpace=yes and JobAcctGatherType=jobacct_gather/cgroup");
  check_threshold(
      missing_request_count_, 0.25,
      "have no memory request, so there is nothing to lower. On Slurm, export ReqMem; on LSF, set lsf.unit_for_limits");
  check_threshold(missing_cpu_usage_count_, 0.5,
                  "have no CPU usage recorded, so their CPUs cannot be sized. On Slurm, export TotalCPU");
  check_threshold(missing_user_count_, 0,
                  "have no user, so they are not used for prediction. On Slurm, use sacct -P with the User column");
  check_threshold(missing_comment_count_, 0,
                  "are named by a UUID and have no comment, where Snakemake puts the rule, so they have no class. Set "
                  "AccountingStoreFlags=job_comment, and export Comment");
  return warnings;
}

}  // namespace snugjob
