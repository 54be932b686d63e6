#include "support/accounting_reader.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

const std::string trace_header =
    "job_id,submit_s,start_s,end_s,user,account,name,input_bytes,req_cpus,req_mem_mib,req_time_s,used_cpus,"
    "peak_mem_mib,state\n";

}  // namespace

BOOST_AUTO_TEST_SUITE(trace)

BOOST_AUTO_TEST_CASE(row_is_parsed_with_amounts_rounded_up) {
  const ParsedHistory parsed(trace_header + "7,0.5,2,62,u1,a1,sort,1000,4,4005.4,3600,1.5,834.2,oom\n");
  const FinishedJob& job = parsed.get_only_job();
  BOOST_TEST(job.id == "7");
  BOOST_TEST(job.submit_time == 0.5);
  BOOST_TEST(job.end_time - job.start_time == 60);
  BOOST_TEST(job.identity.hints.input_bytes == 1000);
  BOOST_TEST(job.requested_cpus == Cpus{4});
  BOOST_TEST(job.requested_memory == MiB{4006});
  BOOST_TEST(job.mean_cpus == 1.5);
  BOOST_TEST(job.peak_memory == MiB{835});
  BOOST_TEST(job.outcome == Outcome::out_of_memory);
}

BOOST_AUTO_TEST_CASE(empty_cell_yields_unset_value) {
  const ParsedHistory parsed(trace_header + "1,0,0,9,u,a,x,5,1,100,60,1,50,completed\n2,0,0,9,u,a,y,,,,,,,completed\n");
  const FinishedJob& job = parsed.get_job("y");
  BOOST_TEST((!job.peak_memory && !job.requested_memory && !job.mean_cpus && !job.identity.hints.input_bytes));
}

BOOST_AUTO_TEST_CASE(skipped_rows_are_counted_by_reason) {
  ParsedHistory parsed(trace_header +
                       "1,0,,,u,a,x,,,,,,,cancelled\n2,0,1,,u,a,x,,,,,,,running\n3,0,9,1,u,a,x,,,,,,,failed\n"
                       "Total,0,10,20,,,,,,,,,,\n");
  BOOST_TEST(parsed.jobs.empty());
  for (const char* reason : {"never started", "not finished", "ends before it starts", "in no known state"}) {
    BOOST_TEST(parsed.skipped[reason] == 1, reason);
  }
}

BOOST_AUTO_TEST_CASE(unknown_format_and_empty_file_are_rejected) {
  BOOST_TEST(
      contains_text(capture_error_message([] { ParsedHistory("name,age\n"); }), "history.txt: unknown history format"));
  BOOST_TEST(contains_text(capture_error_message([] { ParsedHistory("\n"); }), "the file is empty"));
}

BOOST_AUTO_TEST_CASE(utf16_or_over_limit_input_is_rejected_with_cause) {
  const auto get_parse_error = [](const std::string& text) {
    return capture_error_message([&] { ParsedHistory{text}; });
  };
  BOOST_TEST(contains_text(get_parse_error(std::string("{\0\n\0", 4)), "save it as UTF-8"));
  BOOST_TEST(contains_text(get_parse_error("{\"jobs\": " + std::string(100, '[')), "nested more than 64 deep"));
  BOOST_TEST(
      contains_text(get_parse_error("JobID|State|Start|End" + repeat_text("|x", 5000)), "limit of 4096 columns"));
}

BOOST_AUTO_TEST_SUITE_END()
