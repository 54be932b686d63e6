#include <format>
#include "os/file.hpp"
#include "support/accounting_reader.hpp"
#include "support/lsb_acct_record.hpp"
#include "support/lsf_cluster.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

ParsedHistory read_acct(const std::string& text, Per reserve = Per::node) {
  return ParsedHistory(InputStream("lsb.acct", text), {.unit_mib = 1, .reserve_per = reserve});
}

}  // namespace

BOOST_AUTO_TEST_SUITE(lsb_acct)

BOOST_AUTO_TEST_CASE(ibm_layout_yields_request_and_usage) {
  const FinishedJob job = read_acct(AcctRecord{}.to_string()).get_only_job();
  BOOST_TEST(job.id == "77[3]");
  BOOST_TEST(join({job.identity.user, job.identity.name, job.account, job.partition}, " ") ==
             "alice align genomes normal");
  BOOST_TEST(job.requested_cpus == Cpus{4});
  BOOST_TEST(job.requested_memory == MiB{8000});
  BOOST_TEST(job.peak_memory == gibibytes(2));
  BOOST_TEST(job.mean_cpus == 2.0);
}

BOOST_AUTO_TEST_CASE(reservation_is_per_host_or_task_and_unset_if_unit_is_unknown) {
  const std::string multi_host_record =
      AcctRecord{.requirement = "rusage[mem=1000]", .hosts = R"(3 "2*a" "b" "b")"}.to_string();
  BOOST_TEST(read_acct(multi_host_record).get_only_job().requested_memory == MiB{2000});
  BOOST_TEST(read_acct(multi_host_record, Per::task).get_only_job().requested_memory == MiB{4000});
  BOOST_TEST(!ParsedHistory(multi_host_record).get_only_job().requested_memory);
}

BOOST_AUTO_TEST_CASE(exit_info_determines_outcome_and_oom_kill_bounds_peak) {
  const auto parse_with_exit_info = [](int exit_info) {
    return read_acct(AcctRecord{.status = 32, .exit_info = exit_info}.to_string()).get_only_job();
  };
  BOOST_TEST(parse_with_exit_info(16).outcome == Outcome::out_of_memory);
  BOOST_TEST(parse_with_exit_info(16).peak_memory == MiB{8000});
  BOOST_TEST(parse_with_exit_info(5).outcome == Outcome::timed_out);
  BOOST_TEST(parse_with_exit_info(14).outcome == Outcome::cancelled);
  BOOST_TEST(parse_with_exit_info(0).outcome == Outcome::failed);
}

BOOST_AUTO_TEST_CASE(only_an_external_kill_above_the_reservation_is_attributed_to_lowering) {
  const auto is_killed_by_lowering = [](int exit_info, std::int64_t granted_mib) {
    const Stamp stamp{.requested_memory = MemoryRequest{MiB{16000}}, .granted_memory = MiB{granted_mib}};
    const AcctRecord record{.requirement = std::format("rusage[mem={}]", granted_mib),
                            .status = 32,
                            .exit_info = exit_info,
                            .description = set_stamp("", stamp)};
    return read_acct(record.to_string()).get_only_job().killed_by_lowering;
  };
  BOOST_TEST(is_killed_by_lowering(17, 1000));   // TERM_EXTERNAL_SIGNAL
  BOOST_TEST(!is_killed_by_lowering(17, 3000));  // the peak of 2048 MiB is within the reservation
  BOOST_TEST(!is_killed_by_lowering(16, 1000));  // TERM_MEMLIMIT, at the user's own -M
  BOOST_TEST(!is_killed_by_lowering(14, 1000));  // TERM_OWNER
}

BOOST_AUTO_TEST_CASE(stamp_restores_original_request) {
  const Stamp stamp{.requested_memory = MemoryRequest{MiB{32000}},
                    .granted_memory = MiB{8000},
                    .requested_cpus = {16},
                    .granted_cpus = Cpus{4}};
  const FinishedJob job = read_acct(AcctRecord{.description = set_stamp("", stamp)}.to_string()).get_only_job();
  BOOST_TEST(job.requested_memory == MiB{32000});
  BOOST_TEST(job.granted_memory == MiB{8000});
  BOOST_TEST(job.requested_cpus == Cpus{16});
  BOOST_TEST(job.identity.comment == "");
  BOOST_TEST(read_acct(AcctRecord{.description = "mine"}.to_string()).get_only_job().identity.comment == "mine");
}

BOOST_AUTO_TEST_CASE(newlines_in_command_and_truncated_records_do_not_shift_fields) {
  const std::string record = AcctRecord{.command = "echo \"\"a b\"\"\n\"\"JOB_FINISH\"\" x"}.to_string();
  const ParsedHistory parsed =
      read_acct(record + record.substr(0, record.find("normal")) + "\n\"JOB_RESIZE\" \"10.1\" 1\n" + record);
  BOOST_TEST_REQUIRE(parsed.jobs.size() == 2U);
  BOOST_TEST(parsed.jobs[0].peak_memory == gibibytes(2));
  BOOST_TEST(parsed.skipped.at("unreadable") == 1);
}

BOOST_AUTO_TEST_CASE(volclava_layout_is_parsed_and_short_job_uses_process_rss) {
  const ParsedHistory parsed = read_acct(read_file(get_source_path("tests/data/lsf/lsb.acct")));
  BOOST_TEST(parsed.jobs.size() == 15U);
  BOOST_TEST(parsed.skipped.at("never started") == 1);
  BOOST_TEST(parsed.get_job("ok200").peak_memory == MiB{211});
  BOOST_TEST(parsed.get_job("ok200").requested_memory == MiB{1000});
  BOOST_TEST(parsed.get_job("short200").peak_memory == MiB{205});
  BOOST_TEST(parsed.get_job("arr").id == "104[1]");
  BOOST_TEST(parsed.get_job("quote \"q\"").outcome == Outcome::failed);
}

BOOST_AUTO_TEST_CASE(cr_is_allowed_in_command_but_rejected_as_line_terminator) {
  std::string text = AcctRecord{.command = "cd x\r;./align\r"}.to_string();
  BOOST_TEST(read_acct(text).jobs.size() == 1U);
  text.back() = '\r';
  BOOST_TEST(
      contains_text(capture_error_message([&] { read_acct(text + text); }), "lsb.acct:1: lines end in a bare CR"));
}

BOOST_AUTO_TEST_SUITE_END()
