// Exports that differ from the documented one: other time formats, missing columns and login banners.
#include <format>

#include "support/accounting_reader.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(sacct_variants)

BOOST_AUTO_TEST_CASE(unsupported_time_formats_are_refused_by_name) {
  for (const char* time : {"13:50:41",
                           "Ystday 13:50",
                           "9 Jan 2027",
                           "20270109135041",
                           "202701091350",
                           "20270109",
                           "270109135041",
                           "0109135041",
                           "1209135041",
                           "135041",
                           "1350",
                           "1799502641000",
                           "2027-01-09T13:50",
                           "2027-01-09T13:50:41+0100",
                           "2027-31-01T13:50:41",
                           "2027-01-09 01:50 PM",
                           "2027/01/09 01:50:41 PM",
                           "09/01/2027 13:50:41",
                           "27/01/09 13:50:41",
                           "09.01.27 13:50:41"}) {
    JobSink sink([&](const FinishedJob&) { BOOST_ERROR(time); });
    InputStream input("jobs.txt", std::format("JobID|State|Start|End\n1|COMPLETED|{0}|{0}\n", time));
    read_history(input, sink);
    BOOST_TEST(contains_text(join(sink.format_skip_summary(), ""), "SLURM_TIME_FORMAT"));
  }
}

BOOST_AUTO_TEST_CASE(unambiguous_time_formats_give_the_standard_time) {
  const auto parse_end_time = [](const char* time) {
    return ParsedHistory(std::format("JobID|State|End|ElapsedRaw\n1|COMPLETED|{}|60\n", time)).get_only_job().end_time;
  };
  for (const char* time : {"2026-02-03 13:50:41", "2026/02/03 13:50:41", "03.02.2026 13:50:41", "3 Feb 2026 13:50:41",
                           "February 3 2026 13:50:41", "Tue Feb  3 13:50:41 2026"})
    BOOST_TEST(parse_end_time(time) == parse_end_time("2026-02-03T13:50:41"), time);
}

BOOST_AUTO_TEST_CASE(peak_without_ntasks_is_known_only_for_one_task_per_node) {
  const auto parse_peak = [](const char* step_name, int cpus) {
    return ParsedHistory(std::format("JobID|State|End|ElapsedRaw|ReqCPUS|NNodes|MaxRSS\n"
                                     "1|COMPLETED|1700000600|600|16|1|\n1.{}|COMPLETED|1700000600|600|{}|1|1500M\n",
                                     step_name, cpus))
        .get_only_job()
        .peak_memory;
  };
  BOOST_TEST(!parse_peak("0", 16));
  BOOST_TEST(parse_peak("0", 1) == MiB{1500});
  BOOST_TEST(parse_peak("batch", 16) == MiB{1500});
}

BOOST_AUTO_TEST_CASE(sluid_is_kept_beside_the_numeric_id) {
  const ParsedHistory table("JobID|JobIDRaw|SLUID|State|End|ElapsedRaw\n30_1|31|s4K7|COMPLETED|1700000600|600\n");
  BOOST_TEST(table.get_only_job().raw_id == "31 s4K7");
}

BOOST_AUTO_TEST_CASE(json_is_read_after_a_login_banner) {
  const ParsedHistory parsed(R"(Maintenance [Monday]: see "news.

{"jobs": [{"job_id": 7, "sluid": "s4K7", "state": {"current": ["COMPLETED"]},
           "time": {"start": 1700000000, "end": 1700000600}}]})");
  BOOST_TEST(parsed.get_only_job().raw_id == "7 s4K7");
}

BOOST_AUTO_TEST_SUITE_END()
