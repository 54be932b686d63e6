#include "accounting/job_sink.hpp"

#include <format>

#include "base/strings.hpp"
#include "os/clock.hpp"

namespace snugjob {

bool ends_in_future(const FinishedJob& job) { return job.end_time > (get_current_time() + days(2)).to_double(); }

void JobSink::accept(const FinishedJob& job, std::int64_t line) {
  if (job.end_time < job.start_time) return skip("ends before it starts", line);
  if (skips_future_jobs && ends_in_future(job))
    return skip("ends in the future", line, "check the clocks, the unit of the times and SLURM_TIME_FORMAT");
  ++accepted_count_;
  callback_(job);
}

void JobSink::skip(std::string_view reason, std::int64_t line, std::string_view cause) {
  auto found = skipped_.find(reason);
  if (found == skipped_.end()) found = skipped_.emplace(reason, SkippedRows{.first = {line, std::string(cause)}}).first;
  SkippedRows& skipped = found->second;
  ++skipped.row_count;
  if (skipped.other.line == 0 && cause != skipped.first.cause) skipped.other = {line, std::string(cause)};
}

std::vector<std::string> JobSink::format_skip_summary() const {
  const auto format_example = [](const SkippedRows::Example& row) {
    return std::format("on line {}{}{}", row.line, row.cause.empty() ? "" : ": ", row.cause);
  };
  std::vector<std::string> lines;
  for (const auto& [reason, skipped] : skipped_) {
    const std::string other = skipped.other.line > 0 ? "; another " + format_example(skipped.other) : "";
    const std::string location =
        skipped.first.line > 0 ? std::format(" (the first {}{})", format_example(skipped.first), other) : "";
    lines.push_back(std::format("skipped {}: {}{}", format_count(skipped.row_count, "row"), reason, location));
  }
  return lines;
}

}  // namespace snugjob
