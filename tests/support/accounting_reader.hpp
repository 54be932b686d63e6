// Parses accounting data into memory for test assertions.
#pragma once

#include <algorithm>

#include "accounting/format_detection.hpp"
#include "support/checks.hpp"

namespace snugjob::testing {

struct ParsedHistory {
  explicit ParsedHistory(InputStream input, const lsf::ClusterSettings& settings = {}) {
    JobSink sink([&](const FinishedJob& job) { jobs.push_back(job); });
    sink.lsf_settings = settings;
    read_history(input, sink);
    for (const auto& [reason, skipped_rows] : sink.skipped()) skipped[reason] = skipped_rows.row_count;
  }
  explicit ParsedHistory(std::string text) : ParsedHistory(InputStream("history.txt", std::move(text))) {}

  // Returns the first job named `name`, and fails the test if there is none.
  [[nodiscard]] const FinishedJob& get_job(std::string_view name) const {
    const auto found = std::ranges::find_if(jobs, [&](const FinishedJob& job) { return job.identity.name == name; });
    BOOST_TEST_REQUIRE((found != jobs.end()), "no job is named " << name);
    return *found;
  }

  [[nodiscard]] const FinishedJob& get_only_job() const {
    BOOST_TEST_REQUIRE(jobs.size() == 1U);
    return jobs.front();
  }

  std::vector<FinishedJob> jobs;
  std::map<std::string, std::int64_t> skipped;
};

}  // namespace snugjob::testing
