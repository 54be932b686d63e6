#include <format>

#include "accounting/data_quality.hpp"
#include "core/annotations/stamp.hpp"
#include "core/annotations/usage_report.hpp"
#include "support/accounting_reader.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

struct SacctTestRow {
  std::string id = "1", name = "job", state = "COMPLETED", memory, rss;
  int start = 0, end = 600, nodes = 1, cpus = 1, tasks = 1;
  std::string usage, annotations, comment, working_directory = "/home";
};

std::string format_sacct_table(const std::vector<SacctTestRow>& rows) {
  std::string text = "JobID|JobName|User|State|ReqMem|MaxRSS|Start|End|NNodes|ReqCPUS|NTasks|TRESUsageInTot|";
  text += "AdminComment|Comment|WorkDir\n";
  for (const SacctTestRow& row : rows) {
    text += std::format("{}|{}|alice|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}\n", row.id, row.name, row.state, row.memory,
                        row.rss, 1700000000 + row.start, 1700000000 + row.end, row.nodes, row.cpus, row.tasks,
                        row.usage, row.annotations, row.comment, row.working_directory);
  }
  return text;
}

FinishedJob parse_sacct_job(const std::vector<SacctTestRow>& rows) {
  return ParsedHistory(format_sacct_table(rows)).get_only_job();
}

std::string get_quality_warnings(const std::vector<SacctTestRow>& rows) {
  DataQualityCheck data_quality;
  for (const FinishedJob& job : ParsedHistory(format_sacct_table(rows)).jobs) data_quality.add_job(job);
  return join(data_quality.get_warnings(), "\n");
}

const Stamp lowered_to_2g{.requested_memory = MemoryRequest{gibibytes(8)}, .granted_memory = gibibytes(2)};

}  // namespace

BOOST_AUTO_TEST_SUITE(sacct_tables)

BOOST_AUTO_TEST_CASE(delimiters_and_newlines_in_free_text_do_not_shift_columns) {
  const ParsedHistory parsed(
      format_sacct_table({{.id = "1", .name = "a|b", .memory = "1G"},
                          {.id = "2", .name = "x\ny", .memory = "1G"},
                          {.id = "3", .name = "c", .memory = "1G", .working_directory = "/home/p|q"},
                          {.id = "4", .name = "|\n\n|FAILED|", .memory = "1G", .working_directory = "/|"}}));
  BOOST_TEST(parsed.skipped.empty());
  for (const char* name : {"a|b", "x\ny", "c", "|\n\n|FAILED|"}) {
    BOOST_TEST(parsed.get_job(name).identity.user == "alice");
    BOOST_TEST(parsed.get_job(name).requested_memory == gibibytes(1));
  }
}

BOOST_AUTO_TEST_CASE(rows_between_an_incomplete_row_and_its_step_are_part_of_its_name) {
  const std::string header = "JobID|JobName|User|State|Start|End\n";
  const std::string name = "x\n90|assemble|bob|COMPLETED|1700000100|1700000200\n91|x";
  const std::string rows = "1|" + name + "|alice|COMPLETED|1700000100|1700000200\n";
  const ParsedHistory forged(header + rows + "1.batch|batch||COMPLETED|1700000100|1700000200\n");
  BOOST_TEST(std::ranges::none_of(forged.jobs, [](const FinishedJob& job) { return job.id != "1"; }));
  BOOST_TEST(forged.get_only_job().identity.name == name);

  ParsedHistory truncated(header + rows + "91.batch|batch||COMPLETED|1700000100|1700000200\n");
  BOOST_TEST(truncated.jobs.size() == 2U);
  BOOST_TEST(truncated.skipped["unreadable"] == 1);
}

BOOST_AUTO_TEST_CASE(row_with_ambiguous_user_is_skipped) {
  ParsedHistory parsed("JobID|JobName|User|Comment|State|Start|End\n1|a|bob|alice|x|COMPLETED|1700000100|1700000200\n");
  BOOST_TEST(parsed.jobs.empty());
  BOOST_TEST(parsed.skipped["unreadable"] == 1);
}

BOOST_AUTO_TEST_CASE(job_with_corrupt_step_is_skipped_and_next_job_is_kept) {
  for (const char* step : {"1.0|truncated\n", "1.0|x|alice|COMPLETED||lots|1700000001|1700000002|1|1|1||||/\n"}) {
    const std::string next = format_sacct_table({{.id = "2"}});
    ParsedHistory parsed(format_sacct_table({{}, {.id = "1.batch", .rss = "20M"}}) + step +
                         next.substr(next.find('\n') + 1));
    BOOST_TEST(parsed.get_only_job().id == "2");
    BOOST_TEST(parsed.skipped["unreadable"] == 1);
  }
}

BOOST_AUTO_TEST_CASE(any_delimiter_and_column_order_is_parsed) {
  for (const char* text : {"title\n\nelapsed^|^STATE^|^End^|^jobidraw\n1-00:01:00^|^FAILED^|^2024-02-29T10:00:00^|^9\n",
                           "JobID|State|Start|Elapsed|\r\n9|FAILED|2024-02-29T10:00:00|1-00:01:00|\r\n",
                           "\"JobID\";\"State\";\"Start\";\"ElapsedRaw\"\n9;\"FAILED\";2024-02-29 10:00:00;86460\n"}) {
    const FinishedJob job = ParsedHistory(text).get_only_job();
    BOOST_TEST(job.id == "9");
    BOOST_TEST(job.end_time - job.start_time == 86460);
  }
}

BOOST_AUTO_TEST_CASE(unsupported_layout_error_suggests_sacct_options) {
  BOOST_TEST(
      contains_text(capture_error_message([] { ParsedHistory("JobID   JobName   State\n"); }), "run it with -P"));
  BOOST_TEST(contains_text(capture_error_message([] { ParsedHistory("JobID|State|MaxRSS\n"); }), "--format=JobID,"));
}

BOOST_AUTO_TEST_CASE(reqmem_is_converted_to_job_total_in_all_formats) {
  const auto parse_requested_memory = [](const char* text) {
    return parse_sacct_job({{.memory = text, .nodes = 2, .cpus = 8}}).requested_memory;
  };
  for (const char* text : {"2000Mc", "8000Mn", "16000M"}) BOOST_TEST(parse_requested_memory(text) == MiB{16000}, text);
  BOOST_TEST(parse_requested_memory("1.50G") == MiB{1536});
  for (const char* text : {"0n", "0?", ""}) BOOST_TEST(!parse_requested_memory(text), text);
}

BOOST_AUTO_TEST_CASE(peak_covers_all_tasks_of_step) {
  const auto compute_peak = [](const SacctTestRow& step) {
    return parse_sacct_job(
               {{.nodes = step.nodes}, {.id = "1.batch", .rss = "20M"}, {.id = "1.extern", .rss = "1M"}, step})
        .peak_memory;
  };
  BOOST_TEST(compute_peak({.id = "1.0", .rss = "1900M", .tasks = 8}) == MiB{15221});
  BOOST_TEST(compute_peak({.id = "1.0", .rss = "1900M", .tasks = 8, .usage = "cpu=00:01:00,mem=2600M"}) == MiB{2621});
  BOOST_TEST(compute_peak({.id = "1.0", .rss = "100M", .nodes = 2, .tasks = 8}) == MiB{421} * 2);
}

BOOST_AUTO_TEST_CASE(peak_is_sum_of_overlapping_steps_and_max_of_consecutive_steps) {
  const auto compute_peak = [](int start) {
    return parse_sacct_job({{}, {.id = "1.0", .rss = "100M", .end = 300}, {.id = "1.1", .rss = "300M", .start = start}})
        .peak_memory;
  };
  BOOST_TEST(compute_peak(299) == MiB{400});
  BOOST_TEST(compute_peak(300) == MiB{300});
}

BOOST_AUTO_TEST_CASE(requeued_attempt_has_its_own_peak) {
  const ParsedHistory parsed(format_sacct_table({{.id = "77", .state = "REQUEUED"},
                                                 {.id = "77.batch", .state = "CANCELLED", .rss = "13G"},
                                                 {.id = "77", .start = 700, .end = 900},
                                                 {.id = "77.batch", .rss = "2G", .start = 700, .end = 900}}));
  BOOST_TEST_REQUIRE(parsed.jobs.size() == 2U);
  BOOST_TEST(parsed.jobs[0].outcome == Outcome::requeued);
  BOOST_TEST(parsed.jobs[0].peak_memory == gibibytes(13));
  BOOST_TEST(parsed.jobs[1].peak_memory == gibibytes(2));
}

BOOST_AUTO_TEST_CASE(state_is_parsed_with_suffix_when_truncated_or_from_step) {
  BOOST_TEST(parse_sacct_job({{.state = "CANCELLED by 1001"}}).outcome == Outcome::cancelled);
  BOOST_TEST(parse_sacct_job({{.state = "OUT_OF_ME+"}}).outcome == Outcome::out_of_memory);
  BOOST_TEST(parse_sacct_job({{}, {.id = "1.0", .state = "OUT_OF_MEMORY"}}).outcome == Outcome::out_of_memory);
  BOOST_TEST(ParsedHistory(format_sacct_table({})).jobs.empty());
}

BOOST_AUTO_TEST_CASE(incomplete_record_is_skipped) {
  BOOST_TEST(ParsedHistory(format_sacct_table({{}, {.id = "1.batch", .state = "RUNNING"}})).skipped["not finished"] ==
             1);
  BOOST_TEST(ParsedHistory("JobID|JobName|User|State|Start|End\n1|allocation|root|COMPLETED|1700000005|1700000006\n")
                 .jobs.empty());
}

BOOST_AUTO_TEST_CASE(peak_of_oom_killed_job_is_at_least_its_limit) {
  const FinishedJob job =
      parse_sacct_job({{.state = "OUT_OF_MEMORY", .memory = "8G"}, {.id = "1.batch", .rss = "900M"}});
  BOOST_TEST(job.peak_memory == gibibytes(8));
  BOOST_TEST(!job.killed_by_lowering);
}

BOOST_AUTO_TEST_CASE(peak_is_unset_if_job_ended_before_first_sampling_interval) {
  for (const char* rss : {"0", "3860K"}) {
    BOOST_TEST(!parse_sacct_job({{.end = 12}, {.id = "1.batch", .rss = rss, .end = 12}}).peak_memory, rss);
  }
  BOOST_TEST(parse_sacct_job({{}, {.id = "1.batch", .rss = "3860K"}}).peak_memory == MiB{4});
}

BOOST_AUTO_TEST_CASE(peak_at_limit_is_flagged_and_reported) {
  const std::vector<SacctTestRow> rows{{.memory = "10G"}, {.id = "1.batch", .rss = "10466336K"}};
  BOOST_TEST(parse_sacct_job(rows).peak_at_limit);
  BOOST_TEST(contains_text(get_quality_warnings(rows), "1 of 1 completed job peaked at their memory limit"));
  BOOST_TEST(!parse_sacct_job({{.memory = "10G"}, {.id = "1.batch", .rss = "3G"}}).peak_at_limit);
}

BOOST_AUTO_TEST_CASE(missing_usage_and_comments_are_reported) {
  const std::string warnings =
      get_quality_warnings(std::vector<SacctTestRow>(200, {.name = "0b7e3c52-91aa-4d0e-8f36-5c1d2e7a9b40"}));
  BOOST_TEST(
      contains_text(warnings, "200 of 200 completed jobs have no memory usage recorded, so nothing can be predicted"));
  BOOST_TEST(contains_text(warnings, "AccountingStoreFlags=job_comment"));
}

BOOST_AUTO_TEST_CASE(stamp_restores_original_request) {
  const Stamp stamp{.requested_memory = MemoryRequest{MiB{1000}, Per::cpu},
                    .granted_memory = MiB{500},
                    .requested_cpus = Cpus{8},
                    .granted_cpus = Cpus{2},
                    .hints = {.job_class = "sort"}};
  const FinishedJob job = parse_sacct_job({{.memory = "2000M", .cpus = 4, .annotations = set_stamp("other", stamp)}});
  BOOST_TEST(job.requested_cpus == Cpus{16});
  BOOST_TEST(job.granted_cpus == Cpus{4});
  BOOST_TEST(job.requested_memory == MiB{16000});
  BOOST_TEST(job.granted_memory == MiB{2000});
  BOOST_TEST(job.identity.hints.job_class == "sort");
}

BOOST_AUTO_TEST_CASE(usage_report_overrides_accounting_usage) {
  const std::string annotations =
      set_usage_report("", {.peak = gibibytes(3), .cpu_profile = {1, 3}, .mean_memory = gibibytes(2)});
  const FinishedJob job =
      parse_sacct_job({{.memory = "10G", .annotations = annotations}, {.id = "1.batch", .rss = "10G"}});
  BOOST_TEST(job.peak_memory == gibibytes(3));
  BOOST_TEST(!job.peak_at_limit);
  BOOST_TEST(job.mean_cpus == 2.0);
  BOOST_TEST(job.mean_memory == gibibytes(2));
}

BOOST_AUTO_TEST_CASE(kill_is_attributed_to_lowering_only_below_original_request) {
  const auto parse_lowered_job = [](const char* state, const char* memory, const UsageReport& report) {
    return parse_sacct_job(
        {{.state = state, .memory = memory, .annotations = set_usage_report(set_stamp("", lowered_to_2g), report)}});
  };
  BOOST_TEST(parse_lowered_job("OUT_OF_MEMORY", "2G", {}).killed_by_lowering);
  BOOST_TEST(!parse_lowered_job("OUT_OF_MEMORY", "2G", {.lent = true}).killed_by_lowering);
  BOOST_TEST(parse_lowered_job("OUT_OF_MEMORY", "2G", {.lent = true}).peak_memory == gibibytes(8));

  const UsageReport reclaimed{
      .lent = true, .lending_failure = LendingFailure{.node = "n", .reserved = gibibytes(2), .peak = MiB{5000}}};
  BOOST_TEST(parse_lowered_job("REQUEUED", "2G", reclaimed).killed_by_lowering);
  BOOST_TEST(parse_lowered_job("REQUEUED", "2G", reclaimed).peak_memory == MiB{5000});
  BOOST_TEST(!parse_lowered_job("CANCELLED", "8G", reclaimed).killed_by_lowering);
}

BOOST_AUTO_TEST_CASE(invalid_timestamp_is_quoted_in_skip_summary) {
  JobSink sink([](const FinishedJob&) {});
  InputStream input("jobs.csv", "JobID,State,Start,Elapsed\n1,COMPLETED,02/01/2027 15:01,00:10\n");
  read_history(input, sink);
  BOOST_TEST(contains_text(sink.format_skip_summary().at(0), "line 2: \"02/01/2027 15:01\" is not a time"));
}

BOOST_AUTO_TEST_CASE(task_count_is_the_maximum_over_concurrent_steps) {
  const auto get_task_count = [](std::vector<SacctTestRow> steps) {
    steps.insert(steps.begin(), {{.cpus = 32}, {.id = "1.batch"}, {.id = "1.extern", .tasks = 2}});
    return parse_sacct_job(steps).task_count;
  };
  BOOST_TEST(get_task_count({}) == 1);
  BOOST_TEST(get_task_count({{.id = "1.0", .end = 9, .tasks = 32}, {.id = "1.1", .start = 9, .tasks = 4}}) == 32);
  BOOST_TEST(get_task_count({{.id = "1.0"}, {.id = "1.1"}, {.id = "1.2", .tasks = 2}}) == 4);
  BOOST_TEST(get_task_count({{.id = "1.0", .end = 0, .tasks = 2}, {.id = "1.1", .end = 0, .tasks = 2}}) == 2);
}

BOOST_AUTO_TEST_CASE(gpus_are_counted_once_whether_or_not_their_types_are_tracked) {
  const auto get_gpu_count = [](const std::string& tres) {
    return ParsedHistory("JobID|State|Start|End|AllocTRES\n1|COMPLETED|1700000000|1700000600|" + tres + "\n")
        .get_only_job()
        .gpu_count;
  };
  BOOST_TEST(get_gpu_count("cpu=8,gres/gpumem=40G,node=1") == 0);
  BOOST_TEST(get_gpu_count("cpu=8,gres/gpu=2,node=1") == 2);
  BOOST_TEST(get_gpu_count("gres/gpu:a100=2,gres/gpu=2") == 2);
  BOOST_TEST(get_gpu_count("gres/gpu:a100=2,gres/gpu:t4=1") == 3);
  const ParsedHistory json(R"({"jobs": [{"job_id": 1, "state": {"current": "COMPLETED"}, "time": {"start": 1, "end": 2},
      "tres": {"allocated": [{"type": "gres", "name": "gpu", "count": 2},
                             {"type": "gres", "name": "gpu:a100", "count": 2}]}}]})");
  BOOST_TEST(json.get_only_job().gpu_count == 2);
}

BOOST_AUTO_TEST_SUITE_END()
