// Fuzzes a job's name, comment, environment and script. The class name must be bounded in length, and every token of a
// comment field must round-trip.

#include "base/strings.hpp"
#include "core/annotations/guard_status.hpp"
#include "core/annotations/original_request.hpp"
#include "core/annotations/pause_notice.hpp"
#include "core/annotations/stamp.hpp"
#include "core/annotations/usage_report.hpp"
#include "core/classify/job_class.hpp"
#include "core/classify/script_scan.hpp"
#include "core/predict/run_stats.hpp"
#include "fuzzing.hpp"

using namespace snugjob;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string_view text(data, size);
  const auto [name, rest] = split_once(text, '\n');
  const auto [comment, environment] = split_once(rest, '\n');
  Job job{.identity = {"alice", std::string(name), std::string(comment)}};
  for (const std::string_view entry : split(environment, '\n')) apply_environment_entry(entry, job);
  const JobClass job_class = classify_job(job.identity, {});
  fuzzing::check_invariant(job_class.name.size() <= 1024 &&
                           make_class_keys(job_class).empty() == job_class.name.empty());

  scan_script(text);

  const Stamp stamp = find_stamp(text).value_or(Stamp{});
  fuzzing::check_invariant(find_stamp(set_stamp(text, stamp)) == stamp);
  get_requested_node_memory(stamp, Cpus{4});

  const UsageReport report = find_usage_report(text).value_or(UsageReport{});
  const auto reparsed = find_usage_report(set_usage_report(text, report));
  fuzzing::check_invariant(reparsed && reparsed->peak == report.peak &&
                           reparsed->lending_failure == report.lending_failure);

  const GuardStatus status = find_guard_status(text).value_or(GuardStatus{});
  fuzzing::check_invariant(find_guard_status(set_guard_status(text, status)) == status);

  const PauseNotice notice = find_pause_notice(text).value_or(PauseNotice{});
  fuzzing::check_invariant(find_pause_notice(set_pause_notice(text, notice)) == notice);
  set_pause_notice(text, std::nullopt);
  return 0;
}
