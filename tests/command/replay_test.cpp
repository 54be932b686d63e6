// End-to-end tests of `snugjob replay`.
#include <json/reader.h>

#include <format>
#include <sstream>

#include "config/config.hpp"
#include "formats/json.hpp"
#include "os/file.hpp"
#include "replay/replay.hpp"
#include "support/checks.hpp"
#include "support/fake_slurm.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(replay_command)

// `job_count` one-hour jobs of each of two classes, each using an eighth of its memory: on one node, and on two.
std::string make_mixed_export(int job_count) {
  std::string text = "JobID|JobName|User|Partition|State|Start|End|ReqCPUS|NNodes|NTasks|ReqMem|MaxRSS\n";
  for (int job = 0; job < 2 * job_count; ++job) {
    const int node_count = 1 + job % 2, start_time = 1'700'000'000 + job * 4000;
    text += std::format(
        "{0}|{1}|alice|main|COMPLETED|{2}|{3}|{4}|{4}||{5}G|\n"
        "{0}.0|step|||COMPLETED|{2}|{3}|{4}|{4}|{4}||2G\n",
        job + 1, node_count == 1 ? "align" : "solve", start_time, start_time + 3600, node_count, 16 * node_count);
  }
  return text;
}

Json::Value parse_replay_output(const ProcessResult& result) {
  BOOST_TEST_REQUIRE(result.status == 0, result.errors);
  return JsonDocument("replay", result.output).get_root().raw();
}

Json::Value find_exclusion_row(const Json::Value& replay, const std::string& setting) {
  for (const Json::Value& row : replay["report"]["not_lowered"]) {
    if (row["setting"] == setting) return row;
  }
  return {};
}

BOOST_AUTO_TEST_CASE(headline_follows_the_configuration_and_each_exclusion_names_its_setting) {
  TestDirectory test_directory;
  const auto run_replay = [&](const std::string& configuration) {
    test_directory.write_file("snugjob.json", configuration);
    return parse_replay_output(test_directory.run_snugjob({"replay", "-", "--json"}, make_mixed_export(30)));
  };
  const Json::Value unguarded = run_replay("{}");
  const Json::Value guarded = run_replay(R"({"memory": {"guard": true}})");
  const Json::Value opened = run_replay(R"({"memory": {"guard": true, "unprotected": "allow"}})");
  const Json::Value observed = run_replay(R"({"memory": {"guard": true, "mode": "observe"}})");
  const auto get_saved = [](const Json::Value& replay) { return replay["report"]["saved_gib_hours"].asDouble(); };
  const auto tolerance = boost::test_tools::tolerance(0.02);
  BOOST_TEST(get_saved(unguarded) == 0);
  BOOST_TEST(get_saved(observed) == 0);
  BOOST_TEST(get_saved(guarded) > 200);
  for (const Json::Value& row :
       {find_exclusion_row(unguarded, "memory.guard: true"), find_exclusion_row(observed, R"(memory.mode: "enforce")")})
    BOOST_TEST(row["could_save_gib_hours"].asDouble() == get_saved(guarded), tolerance);

  const Json::Value multi_node = find_exclusion_row(guarded, R"(memory.unprotected: "allow")");
  BOOST_TEST(multi_node["jobs"].asInt() == 30);
  BOOST_TEST(multi_node["memory_gib_hours"]["asked"].asDouble() == 30 * 32);
  BOOST_TEST(multi_node["could_save_gib_hours"].asDouble() > 200);
  BOOST_TEST(multi_node["could_save_gib_hours"].asDouble() + get_saved(guarded) == get_saved(opened), tolerance);
}

BOOST_AUTO_TEST_CASE(without_a_configuration_the_safe_one_is_replayed, *boost::unit_test::precondition([](auto) {
                       boost::test_tools::assertion_result result(!file_exists(default_config_path));
                       result.message() << "this host has " << default_config_path;
                       return result;
                     })) {
  TestDirectory test_directory;
  const std::string file = test_directory.write_file("jobs.txt", make_mixed_export(30));
  test_directory.write_file("snugjob.json", safe_configuration);
  const Json::Value unconfigured = parse_replay_output(run_process(
      {.arguments = {get_build_path("bin/snugjob"), "replay", file, "--json"}, .environment = {"SNUGJOB_CONFIG"}}));
  BOOST_TEST(unconfigured["report"]["saved_gib_hours"].asDouble() > 200);
  BOOST_TEST(unconfigured == parse_replay_output(test_directory.run_snugjob({"replay", file, "--json"})));
}

BOOST_AUTO_TEST_CASE(the_sites_nodes_are_simulated) {
  TestDirectory test_directory;
  test_directory.write_file("snugjob.json", R"({"slurm_conf": "slurm.conf", "memory": {"guard": true}})");
  test_directory.write_file("slurm.conf",
                            "SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU_Memory\n"
                            "NodeName=a[1-2] CPUs=16 RealMemory=65536\nPartitionName=main Nodes=ALL\n");
  const ProcessResult result = test_directory.run_snugjob(
      {"replay", "-", "--json", "--html", test_directory.get_path("page.html")}, make_mixed_export(60));
  const Json::Value partition = parse_replay_output(result)["simulation"]["partitions"][0];
  BOOST_TEST(partition["name"].asString() == "main");
  BOOST_TEST(partition["binding_resource"]["requested"].asString() == "memory");
  // Two thirds of the requested memory belongs to multi-node jobs, which are not lowered.
  BOOST_TEST(partition["throughput_ratio"].asDouble() > 1);
  BOOST_TEST(partition["throughput_ratio"].asDouble() < 1.5);
  const std::string page = read_file(test_directory.get_path("page.html"));
  for (const char* expected_text : {"2 x 16 CPUs, 64 GiB<", "without a time limit"})
    BOOST_TEST(contains_text(page, expected_text));
}

BOOST_AUTO_TEST_CASE(command_prints_summary_and_writes_decisions_for_unsorted_rows) {
  TestDirectory test_directory;
  std::string trace = "job_id,submit_s,start_s,end_s,user,name,req_cpus,req_mem_mib,used_cpus,peak_mem_mib,state\n";
  for (int row = 0; row < 30; ++row) {
    const int job = row * 7 % 30;
    trace += std::format("j{},{},{},{},u1,nf-A_({}),16,8000,1.5,{},completed\n", job, job * 1000, job * 1000,
                         job * 1000 + 900, job, job == 29 ? 7900 : 800);
  }
  const std::string file = test_directory.write_file("trace.csv", trace);
  const ProcessResult text = test_directory.run_snugjob(
      {"replay", file, "--limit", "hard", "--decisions", test_directory.get_path("out.csv")});
  for (const char* expected_text : {"(100%) from unprotected", "1 job: j29", "gantry", "cws-constant"})
    BOOST_TEST(contains_text(text.output, expected_text));
  const std::string decisions = read_file(test_directory.get_path("out.csv"));
  BOOST_TEST(decisions.starts_with("job_id,mem_mib,cpus\nj0,8000,16\nj1,8000,16\n"));
  BOOST_TEST(decisions.ends_with(",8\n"));

  const JsonDocument json("output",
                          test_directory.run_snugjob({"replay", "-", "--json", "--predictor", "gantry"}, trace).output);
  BOOST_TEST(json.get_root().at("jobs").get_integer(0) == 30);
  BOOST_TEST(json.get_root().at("predictors").get_items().front().at("predictor").get_string() == "gantry");
  BOOST_TEST(test_directory.run_snugjob({"replay", test_directory.get_path("absent.csv")}).status == 2);
}

BOOST_AUTO_TEST_CASE(savings_agree_with_report_and_exclude_unscheduled_memory) {
  TestDirectory test_directory;
  std::string trace = "job_id,submit_s,start_s,end_s,user,name,req_cpus,req_mem_mib,used_cpus,peak_mem_mib,state\n";
  for (int job = 0; job < 30; ++job) {
    trace +=
        std::format("j{0},{1},{1},{2},u1,nf-A_({0}),16,8000,1.5,800,completed\n", job, job * 1000, job * 1000 + 900);
  }
  test_directory.write_file("snugjob.json", R"({"state_dir": "state", "slurm_conf": "slurm.conf"})");
  const auto run_replay = [&](const std::string& select_parameters) {
    test_directory.write_file("slurm.conf",
                              "SelectType=select/cons_tres\nSelectTypeParameters=" + select_parameters +
                                  "\nNodeName=a CPUs=16 RealMemory=58000\nPartitionName=main Nodes=ALL\n");
    Json::Value json;
    std::istringstream(test_directory.run_snugjob({"replay", "-", "--json", "--limit", "lend"}, trace).output) >> json;
    return json;
  };

  const Json::Value scheduled = run_replay("CR_CPU_Memory");
  const double saved_gib_hours = scheduled["predictors"][0]["memory"]["saved_gib_hours"].asDouble();
  BOOST_TEST(saved_gib_hours > 20);
  BOOST_TEST(scheduled["report"]["saved_gib_hours"].asDouble() == saved_gib_hours);

  const Json::Value unscheduled = run_replay("CR_CPU");
  BOOST_TEST(unscheduled["report"]["saved_gib_hours"].asDouble() == 0);
  BOOST_TEST(unscheduled["predictors"].size() == 4);
  for (const Json::Value& predictor : unscheduled["predictors"]) {
    BOOST_TEST(predictor["memory"]["saved_gib_hours"].asDouble() == 0);
    BOOST_TEST(predictor["memory"]["saved_unprotected_gib_hours"].asDouble() == 0);
    BOOST_TEST(predictor["memory"]["waste_left"].asDouble() == 1);
  }
  BOOST_TEST(unscheduled["predictors"][0]["cpus"]["saved_core_hours"].asDouble() > 0);
}

BOOST_AUTO_TEST_CASE(sacct_option_replaces_the_file_and_an_empty_history_exits_with_2) {
  FakeSlurm slurm;
  slurm.write_file("bin/sacct", "#!/bin/sh\nexec cat \"${0%/*}/../sacct.txt\"\n");
  const std::string file = slurm.write_file("sacct.txt", make_synthetic_sacct(0, 4));
  const JsonDocument json("output", capture_output(slurm.make_command({"replay", "--sacct", "1", "--json"})));
  BOOST_TEST(json.get_root().at("jobs").get_integer(0) == 4);
  BOOST_TEST(run_process(slurm.make_command({"replay", file, "--sacct", "1"})).status == 2);
  BOOST_TEST(run_process(slurm.make_command({"replay"})).status == 2);

  slurm.write_file("sacct.txt", make_synthetic_sacct(0, 0));
  for (const char* command : {"replay", "report"}) {
    const ProcessResult result = run_process(slurm.make_command({command, file}));
    BOOST_TEST(result.status == 2, command);
    BOOST_TEST(contains_text(result.errors, "no finished job"));
  }
}

BOOST_AUTO_TEST_SUITE_END()
