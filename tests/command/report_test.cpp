// End-to-end tests of `report` and `replay --html`.
#include <chrono>
#include <filesystem>
#include <format>

#include "formats/json.hpp"
#include "history/store.hpp"
#include "os/clock.hpp"
#include "os/file.hpp"
#include "os/user.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

struct ReportFixture : TestDirectory {
  // Adds `count` consecutive one-hour jobs, each of which by default requests 8 GiB and 4 CPUs.
  void add_jobs(int count, const std::string& name, FinishedJob job, double wait_seconds = 0) {
    History history(get_path("state"));
    HistoryUpdate update(history, days(365), get_current_time());
    job.identity = {job.identity.user.empty() ? "alice" : job.identity.user, name};
    if (job.partition.empty()) job.partition = "main";
    job.requested_memory = job.requested_memory.value_or(gibibytes(8));
    job.requested_cpus = job.requested_cpus.value_or(Cpus{4});
    while (count-- > 0) {
      job.start_time = next_start_time;
      job.submit_time = job.start_time - wait_seconds;
      job.end_time = next_start_time += 3600;
      update.add(job);
    }
    update.commit();
  }

  [[nodiscard]] Json::Value run_report(std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.begin(), {"report", "--json"});
    const ProcessResult result = run_snugjob(arguments);
    BOOST_TEST_REQUIRE(result.status == 0, result.errors);
    BOOST_TEST(result.errors == "");  // no progress output, because stderr is not a terminal
    return JsonDocument("report", result.output).get_root().raw();
  }

  double next_start_time = (get_current_time() - days(20)).to_double();
  const FinishedJob lowered_job{
      .granted_memory = gibibytes(2), .reason = Reason::lowered, .mean_cpus = 0.9, .peak_memory = gibibytes(1)};
};

BOOST_FIXTURE_TEST_SUITE(report_command, ReportFixture)

BOOST_AUTO_TEST_CASE(savings_are_net_of_borrowing_and_kills_and_control_group_is_reported) {
  add_jobs(10, "align", lowered_job);
  add_jobs(1, "align", {.granted_memory = gibibytes(2), .reason = Reason::lowered, .peak_memory = gibibytes(3)});
  add_jobs(1, "align",
           {.outcome = Outcome::out_of_memory,
            .granted_memory = gibibytes(2),
            .reason = Reason::lowered,
            .killed_by_lowering = true,
            .peak_memory = gibibytes(2)});
  add_jobs(5, "sort", {.reason = Reason::control_group, .peak_memory = gibibytes(1)});
  const Json::Value json = run_report();
  BOOST_TEST(json["saved_gib_hours"].asDouble() == 10 * 6 + 5 - 2);
  BOOST_TEST(json["killed_by_lowering"].asInt() == 1);
  BOOST_TEST(json["groups"]["treated"]["jobs"].asInt() == 12);
  BOOST_TEST(json["groups"]["control"]["memory_gib_hours"]["reserved"].asDouble() == 40);
  BOOST_TEST(json["wasteful_classes"][0]["flags"].asString() == "--mem=4G --cpus-per-task=1");
  double requested_gib_hours = 0;
  for (const Json::Value& step : json["steps"]) requested_gib_hours += step["memory_gib_hours"]["asked"].asDouble();
  BOOST_TEST(requested_gib_hours == 16.0 * 8, boost::test_tools::tolerance(1e-6));
  BOOST_TEST(contains_text(run_snugjob({"report"}).output, "The control group"));
}

BOOST_AUTO_TEST_CASE(potential_savings_include_unprotected_jobs_and_exclude_opted_out_jobs) {
  add_jobs(60, "align", {.reason = Reason::opted_out, .peak_memory = gibibytes(1)});
  BOOST_TEST(run_report()["could_save"]["unprotected_gib_hours"].asDouble() == 0);
  // With one CPU, the minimum of memory per reserved CPU does not limit the savings.
  add_jobs(20, "align", {.requested_cpus = Cpus{1}, .reason = Reason::unprotected, .peak_memory = gibibytes(1)});
  const double potential_savings = run_report()["could_save"]["unprotected_gib_hours"].asDouble();
  BOOST_TEST((potential_savings > 20 * 4 && potential_savings <= 20 * 7));
  BOOST_TEST(run_report({"--days", "1"})["jobs"].asInt() <= 25);
}

BOOST_AUTO_TEST_CASE(savings_are_zero_if_memory_is_not_a_scheduled_resource) {
  write_file("snugjob.json", R"({"state_dir": "state", "slurm_conf": "slurm.conf"})");
  const std::string cluster =
      "SelectType=select/cons_tres\nNodeName=a CPUs=8 RealMemory=58000\nPartitionName=main Nodes=ALL\n";
  add_jobs(10, "align", lowered_job);
  write_file("slurm.conf", cluster + "SelectTypeParameters=CR_CPU_Memory\n");
  BOOST_TEST(run_report()["saved_gib_hours"].asDouble() == 60);
  write_file("slurm.conf", cluster + "SelectTypeParameters=CR_CPU\n");
  BOOST_TEST(run_report()["saved_gib_hours"].asDouble() == 0);
  BOOST_TEST(contains_text(run_snugjob({"report"}).output, "memory is not a scheduled resource"));
}

BOOST_AUTO_TEST_CASE(class_with_peak_at_limit_is_listed_without_recommendation) {
  add_jobs(5, "copy", {.peak_memory = gibibytes(1)});
  add_jobs(2, "copy", {.peak_memory = MiB{8100}, .peak_at_limit = true});
  const Json::Value json = run_report();
  BOOST_TEST(json["classes_at_ceiling"][0]["class"].asString() == "copy");
  BOOST_TEST(json["classes_at_ceiling"][0]["jobs_at_ceiling"].asInt() == 2);
  BOOST_TEST(json["wasteful_classes"][0]["flags"].asString() == "");
}

BOOST_AUTO_TEST_CASE(html_report_has_charts_is_self_contained_and_escapes_user_text) {
  std::string trace = "job_id,submit_s,start_s,end_s,user,name,req_cpus,req_mem_mib,used_cpus,peak_mem_mib,state\n";
  for (int job = 0; job < 40; ++job)
    trace += std::format("{0},{1},{1},{2},<i>u</i>\033,<script>x&y,4,8000,1,900,completed\n", job, job * 100,
                         job * 100 + 60);
  const ProcessResult replayed = run_snugjob({"replay", "-", "--html", get_path("page.html")}, trace);
  BOOST_TEST(contains_text(replayed.output, "--mem=1100M"));
  BOOST_TEST(!replayed.output.contains("\033"));
  const std::string page = read_file(get_path("page.html"));
  BOOST_TEST(contains_text(page, "<svg"));
  BOOST_TEST(contains_text(page, "&#60;i&#62;u"));
  for (const char* forbidden_text : {"<script", "<i>u", "http:", "https:", "src=", "href=", "nan", "inf"})
    BOOST_TEST(!page.contains(forbidden_text), forbidden_text);
}

BOOST_AUTO_TEST_CASE(empty_history_gives_empty_report_and_missing_history_suggests_import) {
  const ProcessResult missing = run_snugjob({"report"});
  BOOST_TEST(missing.status == 2);
  BOOST_TEST(contains_text(missing.errors, "snugjob import"));
  add_jobs(0, "", {});
  BOOST_TEST(contains_text(run_snugjob({"report", "--format", "html"}).output, "0 jobs"));
}

BOOST_AUTO_TEST_CASE(headline_potential_covers_only_the_configured_policy) {
  write_file("snugjob.json", R"({"state_dir": "state", "memory": {"guard": true, "mode": "observe"}})");
  add_jobs(30, "align", {.peak_memory = gibibytes(1)});
  add_jobs(60, "solve", {.node_count = 2, .peak_memory = gibibytes(1)});
  const Json::Value could_save = run_report()["could_save"];
  BOOST_TEST(could_save["configured_gib_hours"].asDouble() > 100);
  BOOST_TEST(could_save["configured_gib_hours"].asDouble() <= 30 * 7);
  BOOST_TEST(could_save["unprotected_gib_hours"].asDouble() > 30 * 7);
  BOOST_TEST(contains_text(run_snugjob({"report"}).output, R"(memory.unprotected: "allow")"));
}

BOOST_AUTO_TEST_CASE(flags_fit_the_tasks_and_nodes_of_a_class) {
  const auto add_class = [&](const std::string& name, std::int64_t node_count, std::int64_t task_count) {
    add_jobs(3, name,
             {.node_count = node_count,
              .task_count = task_count,
              .requested_cpus = Cpus{32},
              .requested_memory = gibibytes(128),
              .mean_cpus = 16,
              .peak_memory = gibibytes(32)});
  };
  add_class("hybrid", 1, 4);
  add_class("ranks", 1, 32);
  add_class("spread", 4, 4);
  add_class("threads", 1, 1);
  std::vector<std::string> flags;
  for (const Json::Value report = run_report(); const Json::Value& entry : report["wasteful_classes"])
    flags.push_back(entry["flags"].asString());
  const std::vector<std::string> expected{"--mem=39G --cpus-per-task=5", "--mem=39G", "--mem-per-cpu=1300M",
                                          "--mem=39G --cpus-per-task=20"};
  BOOST_TEST(flags == expected, boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(node_hours_follow_the_largest_share_of_a_node_and_are_priced) {
  write_file("snugjob.json", R"({"state_dir": "state", "slurm_conf": "slurm.conf"})");
  write_file("slurm.conf",
             "SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU_Memory\n"
             "NodeName=a CPUs=16 RealMemory=16384\nPartitionName=main Nodes=ALL\n");
  add_jobs(10, "align", lowered_job);  // from half of the memory to a quarter of the CPUs
  BOOST_TEST(run_report()["saved_node_hours"].asDouble() == 2.5);
  BOOST_TEST(run_report()["saved_cost"].isNull());
  BOOST_TEST(run_report({"--node-hour-price", "4"})["saved_cost"].asDouble() == 10);
  for (const char* price : {"-1", "nan"}) BOOST_TEST(run_snugjob({"report", "--node-hour-price", price}).status == 2);
}

BOOST_AUTO_TEST_CASE(totals_are_filtered_and_broken_down_and_csv_has_no_formulas) {
  add_jobs(3, "align", {.account = "physics", .peak_memory = gibibytes(1)}, 120);
  add_jobs(2, "align", {.identity = {"bob"}, .account = "physics", .partition = "gpu", .peak_memory = gibibytes(1)});
  add_jobs(1, "align", {.identity = {"=1+1,\"x\""}, .account = "art", .peak_memory = gibibytes(1)});
  const Json::Value accounts = run_report()["by_account"];
  BOOST_TEST(accounts[1]["name"].asString() == "physics");
  BOOST_TEST(accounts[1]["memory_gib_hours"]["asked"].asDouble() == 40);
  BOOST_TEST(run_report({"--account", "PHYSICS"})["jobs"].asInt() == 5);
  BOOST_TEST(run_report({"--account", "physics", "--partition", "main"})["jobs"].asInt() == 3);
  BOOST_TEST(run_report({"--user", "bob", "--user", "alice"})["jobs"].asInt() == 5);
  BOOST_TEST(run_report({"--user", "nobody"})["jobs"].asInt() == 0);
  const std::string csv = run_snugjob({"report", "--format", "csv", "--by", "user"}).output;
  BOOST_TEST(csv.starts_with("user,jobs,"));
  BOOST_TEST(contains_text(csv, "\nalice,3,0,2.0000,24.0000,24.0000,3.0000,"));
  BOOST_TEST(contains_text(csv, "\n\"'=1+1,\"\"x\"\"\",1,"));
  BOOST_TEST(!run_snugjob({"report", "--format", "html", "--user", "<b>x"}).output.contains("<b>x"));
}

BOOST_AUTO_TEST_CASE(queue_wait_is_compared_before_and_after_and_between_groups) {
  add_jobs(24 * 9, "align", {.peak_memory = gibibytes(1)}, 3600);
  const auto change_day = std::chrono::floor<std::chrono::days>(
      std::chrono::sys_seconds(std::chrono::seconds(static_cast<std::int64_t>(next_start_time) - 600)));
  BOOST_TEST(run_report()["before_and_after"].isNull());
  add_jobs(24 * 9, "align", lowered_job, 600);
  const Json::Value comparison = run_report()["before_and_after"];
  BOOST_TEST(comparison["mean_wait_minutes"]["before"].asDouble() == 60);
  BOOST_TEST(comparison["mean_wait_minutes"]["after"].asDouble() == 10);
  BOOST_TEST(comparison["jobs_per_day"]["after"].asDouble() == 24);
  BOOST_TEST(comparison["periods"]["after"]["days"].asInt() == 7);
  BOOST_TEST(run_report({"--compare-at", std::format("{:%F}", change_day)})["before_and_after"] == comparison);
  BOOST_TEST(run_snugjob({"report", "--compare-at", "2027-02-30"}).status == 2);

  add_jobs(2, "sort", {.reason = Reason::control_group}, 1200);
  const Json::Value wait = run_report()["control_and_treated"]["mean_wait_minutes"];
  BOOST_TEST(wait["control"].asDouble() == 20);
  BOOST_TEST(wait["treated"].asDouble() == 10);
  BOOST_TEST(wait["margin_95"].isNull());  // each group has one class
  BOOST_TEST(contains_text(run_snugjob({"report"}).output, "too little data"));
}

BOOST_AUTO_TEST_CASE(own_report_asks_sacct_for_the_callers_jobs_and_needs_no_history) {
  const std::int64_t start_time = (get_current_time() - days(2)).value;
  std::string table = "JobID|JobName|User|State|Start|End|ReqCPUS|ReqMem|MaxRSS\n";
  for (int job = 1; job <= 4; ++job) {
    table += std::format("{}|align|{}|COMPLETED|{}|{}|1|8G|1G\n", job, job < 4 ? get_current_user_name() : "other",
                         start_time, start_time + 3600);
  }
  const std::string table_path = write_file("jobs.txt", table);
  std::filesystem::permissions(
      write_file("bin/sacct", "#!/bin/sh\ncd \"${0%/*}/..\"\necho \"$@\" >arguments.txt\nexec cat jobs.txt\n"),
      std::filesystem::perms::owner_all);
  const ProcessResult result = run_process(
      {.arguments = {get_build_path("bin/snugjob"), "--config", get_path("snugjob.json"), "report", "--mine"},
       .environment = {std::format("PATH={}:/usr/bin:/bin", get_path("bin"))}});
  BOOST_TEST_REQUIRE(result.status == 0, result.errors);
  BOOST_TEST(result.output.starts_with("3 jobs"));
  BOOST_TEST(contains_text(result.output, "--mem=1300M"));
  BOOST_TEST(!read_file(get_path("arguments.txt")).contains("--allusers"));
  BOOST_TEST(!std::filesystem::exists(get_path("state")));
  BOOST_TEST(run_report({table_path})["jobs"].asInt() == 4);
  BOOST_TEST(run_report({table_path, "--mine"})["jobs"].asInt() == 3);
}

BOOST_AUTO_TEST_SUITE_END()
