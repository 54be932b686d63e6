#include "explain/job_explanation.hpp"

#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(job_explanation)

BOOST_AUTO_TEST_CASE(job_explanation_reflects_changes_by_guard_and_owner_after_submission) {
  const auto explain_job = [](MiB memory, const std::string& annotations) {
    return to_text(make_job_explanation({.id = "7",
                                         .job = {.request = {.memory = MemoryRequest{memory}}},
                                         .annotations = parse_annotations(annotations)},
                                        {}));
  };
  Stamp stamp{.requested_memory = MemoryRequest{MiB{900}}, .granted_memory = MiB{200}, .reason = Reason::lowered};
  BOOST_TEST(contains_text(explain_job(MiB{200}, set_stamp("", stamp)), "900 MiB, lowered to 200 MiB"));
  BOOST_TEST(
      contains_text(explain_job(MiB{300}, set_stamp("", stamp)), "300 MiB, unchanged: the owner modified the request"));
  BOOST_TEST(contains_text(explain_job(MiB{300}, ""), "no stamp"));
  stamp.granted_memory.reset();
  const LendingFailure lending_failure{.node = "node3", .reserved = MiB{200}, .peak = MiB{450}, .requeued = true};
  const std::string explanation =
      explain_job(MiB{900}, set_usage_report(set_stamp("", stamp), {.lending_failure = lending_failure}));
  BOOST_TEST(contains_text(explanation, "900 MiB, unchanged"));
  BOOST_TEST(contains_text(explanation, to_string(lending_failure)));
}

BOOST_AUTO_TEST_CASE(pause_is_shown_while_the_job_runs_and_its_length_afterwards) {
  const std::string notice = set_pause_notice("", PauseNotice{});
  ListedJob listed_job{.state = JobState::running, .annotations = parse_annotations(notice)};
  BOOST_TEST(contains_text(to_text(make_job_explanation(listed_job, {})), "until other jobs free memory on its node"));
  listed_job.state = JobState::finished;
  listed_job.annotations = parse_annotations(set_usage_report(notice, {.pause_count = 2, .paused_time = Seconds{61}}));
  const std::string text = to_text(make_job_explanation(listed_job, {}));
  BOOST_TEST(contains_text(text, "paused 2 times, for " + to_string(Seconds{61})));
  BOOST_TEST(!text.contains("until other jobs"));
}

BOOST_AUTO_TEST_SUITE_END()
