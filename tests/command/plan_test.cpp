// Tests `snugjob plan`: the node counts that Toil's scaler gives for the same queues, and the features beyond it.
#include <format>

#include "support/csv_tables.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

const std::string tiny_type = R"({"name": "T", "cpus": 1, "memory": 1000, "scratch": 8000})";
const std::string high_memory_type = R"({"name": "R", "cpus": 32, "memory": 260000, "scratch": 600000})";
const std::string compute_type = R"({"name": "C", "cpus": 36, "memory": 60000, "scratch": 100000})";
const std::string spot_type = R"({"name": "Cp", "cpus": 36, "memory": 60000, "scratch": 100000, "preemptible": true})";

}  // namespace

struct PlanFixture : TestDirectory {
  void configure_types(const std::vector<std::string>& types) {
    write_file("snugjob.json", R"({"instance_types": [)" + join(types, ",") + "]}");
  }

  // Trailing cells of `rows` may be omitted.
  [[nodiscard]] ProcessResult run_plan(std::string_view rows, std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.begin(), {"plan", "--jobs", "-", "--format", "csv"});
    std::string table = "count,seconds,memory_mib,cpus,scratch_mib,preemptible,gpus\n";
    for (const std::string& row : split_tokens(rows))
      table += row + std::string(7 - split(row, ',').size(), ',') + "\n";
    return run_snugjob(std::move(arguments), table);
  }

  // Returns, for example, "Cp:3 R:2". Types with 0 nodes are omitted.
  [[nodiscard]] std::string get_node_counts(std::string_view rows, std::vector<std::string> arguments = {}) const {
    std::vector<std::string> counts;
    for (const auto& [type, node_count] : read_column(require_success(run_plan(rows, std::move(arguments))), "nodes")) {
      if (node_count != "0") counts.push_back(std::format("{}:{}", type, node_count));
    }
    return join(counts, " ");
  }
};

BOOST_FIXTURE_TEST_SUITE(plan_command, PlanFixture)

BOOST_AUTO_TEST_CASE(job_uses_smallest_fitting_type_and_prefers_preemptible_if_allowed) {
  configure_types({high_memory_type, compute_type, spot_type, tiny_type});
  BOOST_TEST(get_node_counts("1,1000,1000,1,2000,true") == "Cp:1");
  BOOST_TEST(get_node_counts("1,1000,1000,1,2000,false") == "T:1");
  BOOST_TEST(get_node_counts("1,1000,1000,2,2000,false") == "C:1");
  BOOST_TEST(get_node_counts("1,1000,60001,2,2000,true") == "R:1");
  BOOST_TEST(get_node_counts("1,1000,1000,2,100001,true") == "R:1");
}

BOOST_AUTO_TEST_CASE(later_target_time_reduces_node_count_up_to_billing_period) {
  configure_types({tiny_type});
  for (const auto& [target_time, node_count] :
       std::map<int, int>{{0, 1000}, {299, 1000}, {300, 500}, {1800, 143}, {3600, 84}, {7200, 84}}) {
    BOOST_TEST(get_node_counts("1000,300,1000,1,1000", {"--target-time", std::to_string(target_time)}) ==
               std::format("T:{}", node_count));
  }
  BOOST_TEST(get_node_counts("1000,300,1000,1,1000", {"--target-time", "7200", "--billing-period", "7200"}) == "T:42");
}

BOOST_AUTO_TEST_CASE(zero_size_jobs_share_one_node_and_long_jobs_start_immediately) {
  configure_types({tiny_type});
  BOOST_TEST(get_node_counts("1000,300,0,0,0", {"--target-time", "0"}) == "T:1");
  BOOST_TEST(get_node_counts("1000,30000,1000,1,1000", {"--target-time", "3600"}) == "T:1000");
  BOOST_TEST(get_node_counts("10,30000,100,0.1,0") == "T:1");
  configure_types({spot_type, high_memory_type});
  BOOST_TEST(get_node_counts("1,3600000,10000,0,10000\n500,3600,26000,32,60000") == "R:500");
}

BOOST_AUTO_TEST_CASE(unsatisfiable_job_is_reported_and_other_jobs_are_planned) {
  configure_types({spot_type, high_memory_type});
  const auto rows = "1,3600,360000,32,600000\n1,10,10,1,10";
  BOOST_TEST(get_node_counts(rows) == "R:1");
  BOOST_TEST(contains_text(run_plan(rows).errors, "R has 260000 MiB of memory"));
}

BOOST_AUTO_TEST_CASE(node_counts_are_clamped_to_min_and_max) {
  configure_types({high_memory_type, spot_type});
  const auto rows = "1000,3600,1000,2,2000,true\n1000,3600,1000,2,2000,false";
  BOOST_TEST(get_node_counts(rows, {"--target-time", "1"}) == "Cp:56 R:63");
  BOOST_TEST(get_node_counts(rows, {"--target-time", "1", "--max", "R:2", "--max", "Cp:3"}) == "Cp:3 R:2");
  BOOST_TEST(get_node_counts("", {"--min", "R:2", "--min", "Cp:3"}) == "Cp:3 R:2");
  BOOST_TEST(run_plan("", {"--min", "R:2", "--max", "R:1"}).status == 2);
  configure_types({R"({"name": "few", "cpus": 1, "memory": 1000, "count": 4})"});
  BOOST_TEST(contains_text(run_plan("9,3600,1,1").errors, "few: 9 nodes needed, but the maximum is 4"));
}

BOOST_AUTO_TEST_CASE(estimates_are_smoothed_across_runs_and_rounded_half_up) {
  configure_types({tiny_type});
  const std::vector<std::string> smoothing_options{"--state", get_path("state.json"), "--smoothing", "0.5"};
  for (const int node_count : {50, 75, 88, 94, 97, 98, 99, 100}) {
    BOOST_TEST(get_node_counts("100,3600,1000,1", smoothing_options) == std::format("T:{}", node_count));
  }
  const std::vector<std::string> default_options{"--state", get_path("other.json")};
  BOOST_TEST(get_node_counts("100,3600,1000,1", default_options) == "T:90");
  for (const char* expected : {"T:9", "T:1", ""}) BOOST_TEST(get_node_counts("", default_options) == expected);
  write_file("state.json", R"({"version": 2})");
  BOOST_TEST(contains_text(run_plan("", smoothing_options).errors, "newer"));
}

BOOST_AUTO_TEST_CASE(missing_preemptible_nodes_are_compensated_until_running) {
  configure_types({spot_type, compute_type});
  const auto plan_with_running_nodes = [&](const std::string& running) {
    return get_node_counts("5,3600,1000,36,1000,true", {"--state", get_path("state.json"), "--smoothing", "0",
                                                        "--compensation", "0.5", "--running", running});
  };
  BOOST_TEST(plan_with_running_nodes("Cp:0") == "Cp:5");
  BOOST_TEST(plan_with_running_nodes("Cp:0") == "C:3 Cp:5");
  BOOST_TEST(plan_with_running_nodes("Cp:3") == "C:1 Cp:5");
  BOOST_TEST(plan_with_running_nodes("Cp:5") == "Cp:5");
}

BOOST_AUTO_TEST_CASE(only_gpu_jobs_use_gpu_nodes) {
  configure_types({R"({"name": "G", "cpus": 8, "memory": 30000, "gpus": 2})", compute_type});
  BOOST_TEST(get_node_counts("5,3600,1000,1,0,false,1\n1,3600,1000,1") == "C:1 G:3");
}

BOOST_AUTO_TEST_CASE(cheapest_mix_within_max_counts_is_selected) {
  configure_types({R"({"name": "small", "cpus": 2, "memory": 4000, "price": 1})",
                   R"({"name": "large", "cpus": 16, "memory": 32000, "price": 4})"});
  BOOST_TEST(get_node_counts("17,3600,4000,2") == "large:2 small:1");
  BOOST_TEST(get_node_counts("17,3600,4000,2", {"--max", "large:1"}) == "large:1 small:9");
  BOOST_TEST(get_node_counts("2,3600,4000,2") == "small:2");
}

BOOST_AUTO_TEST_CASE(round_request_requires_larger_type_but_lowered_request_does_not) {
  const std::vector<std::string> catalog_options{
      "--catalog", write_file("aws.json", make_aws_listing({make_aws_type("m5.large", 2, 8192),
                                                            make_aws_type("m5.xlarge", 4, 16384)}))};
  BOOST_TEST(get_node_counts("1,60,8192,1", catalog_options) == "m5.xlarge:1");
  BOOST_TEST(get_node_counts("1,60,3500,1", catalog_options) == "m5.large:1");
}

BOOST_AUTO_TEST_CASE(node_types_are_read_from_slurm_conf) {
  write_file("slurm.conf", "NodeName=n[1-9] CPUs=4 RealMemory=8000\nPartitionName=p Nodes=ALL Default=YES\n");
  write_file("snugjob.json", R"({"slurm_conf": "slurm.conf"})");
  BOOST_TEST(get_node_counts("6,3600,3000,1") == "n[1-9]:3");
}

BOOST_AUTO_TEST_CASE(invalid_row_is_reported_with_line_number_and_no_plan_is_printed) {
  configure_types({tiny_type});
  for (const char* row : {"1,soon,1,1", "1,1,-1,1", "1,1,,1", "1,1,1,1,1,maybe"}) {
    const ProcessResult result = run_plan(row);
    BOOST_TEST((result.status == 2 && result.output.empty()), row);
    BOOST_TEST(contains_text(result.errors, ":2:"));
  }
  BOOST_TEST(contains_text(run_plan("99999999,1,1,1").errors, "at most"));
}

BOOST_AUTO_TEST_CASE(larger_type_takes_the_jobs_of_an_unpriced_type_at_its_maximum) {
  configure_types({R"({"name": "old", "cpus": 16, "memory": 64000, "count": 2})",
                   R"({"name": "new", "cpus": 16, "memory": 128000, "count": 100})"});
  BOOST_TEST(get_node_counts("1600,3600,2000,1") == "new:98 old:2");
  BOOST_TEST(contains_text(run_plan("1648,3600,2000,1").errors, "old: 3 nodes needed, but the maximum is 2"));
}

BOOST_AUTO_TEST_CASE(ignored_columns_are_named) {
  configure_types({tiny_type});
  BOOST_TEST(
      contains_text(run_snugjob({"plan", "--jobs", "-"}, "Seconds,memory_mib,cpus,gpu,copies,\n1,1,1,4,9,\n").errors,
                    "ignored columns: gpu, copies."));
  BOOST_TEST(run_plan("1,1,1,1").errors == "");
}

BOOST_AUTO_TEST_SUITE_END()
