// Tests fill_from_prometheus() against a simulated server.
#include "accounting/prometheus.hpp"

#include <algorithm>
#include <format>

#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

// The server has one series, of a job that holds 500 MiB and keeps 8 CPUs busy from job.start_time to last_sample_time.
struct SimulatedPrometheus {
  FinishedJob job{.id = "102", .start_time = 1'700'000'037, .end_time = 1'700'001'937};
  double last_sample_time = job.end_time;
  std::string label = job.id;
  std::string extra_members;

  [[nodiscard]] std::string answer_query(std::string_view url) const {
    const auto get_parameter = [&](std::string_view prefix) {
      return parse_double(split_once(url.substr(url.find(prefix) + prefix.size()), '&').first).value_or(0);
    };
    const double first_time = get_parameter("&start="), step = get_parameter("&step=");
    const double point_count = (get_parameter("&end=") - first_time) / step;
    BOOST_TEST_REQUIRE(point_count < 11'000);
    std::vector<std::string> points;
    for (int index = 0; index <= point_count && url.contains(label); ++index) {
      const double time = first_time + index * step;
      const double overlap = std::min(time, last_sample_time) - std::max(time - step, job.start_time);
      if (overlap > 0)
        points.push_back(
            std::format(R"([{:.0f}, "{}"])", time, url.contains("memory") ? 500 << 20 : 8 * overlap / step));
    }
    return std::format(R"({{{}"data": {{"result": [{{"metric": {{"jobid": "{}"}}, "values": [{}]}}]}}}})",
                       extra_members, label, join(points, ","));
  }

  [[nodiscard]] FinishedJob fill_job(std::vector<FinishedJob> other_jobs = {}) const {
    other_jobs.push_back(job);
    fill_from_prometheus(other_jobs, {.url = "http://server"},
                         [&](const std::string& url, const HttpOptions&) { return answer_query(url); });
    return other_jobs.back();
  }
};

BOOST_FIXTURE_TEST_SUITE(prometheus_usage, SimulatedPrometheus)

BOOST_AUTO_TEST_CASE(usage_does_not_depend_on_other_jobs) {
  BOOST_TEST(fill_job().mean_cpus == 8.0);
  BOOST_TEST(fill_job().peak_memory == MiB{500});
  for (const Seconds age : {minutes(7), days(10), days(300)}) {
    const double start_time = job.start_time - age.to_double();
    BOOST_TEST((fill_job({{.id = "1", .start_time = start_time, .end_time = start_time + 600},
                          {.id = "2", .start_time = start_time, .end_time = job.end_time}}) == fill_job()));
  }
}

BOOST_AUTO_TEST_CASE(partial_response_is_an_error_but_a_style_remark_is_not) {
  for (const char* members : {R"("warnings": ["store: connection refused"],)", R"("isPartial": true,)"}) {
    extra_members = members;
    BOOST_TEST(contains_text(capture_error_message([&] { return fill_job(); }), "partial response"));
  }
  extra_members = R"("warnings": ["PromQL info: metric might not be a counter"],)";
  BOOST_TEST(fill_job().peak_memory == MiB{500});
}

BOOST_AUTO_TEST_CASE(peak_is_unknown_if_samples_cover_only_part_of_the_run) {
  last_sample_time = job.start_time + 600;
  BOOST_TEST(!fill_job().peak_memory);
}

BOOST_AUTO_TEST_CASE(job_is_found_by_sluid_or_numeric_id) {
  job.raw_id = "31337 s4K7QD2MBX1A00";
  for (const char* job_label : {"31337", "s4K7QD2MBX1A00"}) {
    label = job_label;
    BOOST_TEST(fill_job().peak_memory == MiB{500});
  }
}

BOOST_AUTO_TEST_SUITE_END()
