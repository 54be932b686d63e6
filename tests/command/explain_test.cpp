// End-to-end tests of `snugjob explain`.
#include "formats/json.hpp"
#include "os/file.hpp"
#include "support/checks.hpp"
#include "support/lsb_acct_record.hpp"
#include "support/lsf_cluster.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_FIXTURE_TEST_SUITE(explain_command, TestDirectory)

std::vector<std::string> make_explain_arguments(const std::string& line) {
  return split_tokens("explain --slurm-conf " + get_source_path("tests/data/slurm/nodes.conf") + " " + line +
                      " --wrap=true");
}

BOOST_AUTO_TEST_CASE(unsatisfiable_jobs_are_rejected_with_amounts_and_suggestions) {
  int job_count = 0;
  for (const std::string& options :
       split_tokens(read_file(get_source_path("tests/data/slurm/unsatisfiable.txt")), "\n")) {
    if (options.starts_with('#')) continue;
    ++job_count;
    const ProcessResult result = run_snugjob(make_explain_arguments("-- sbatch " + options));
    BOOST_TEST(result.status == (options == "-p down" ? 0 : 1), options << "\n" << result.output << result.errors);
    if (options != "-p down")
      BOOST_TEST((result.output.contains("MiB") && result.output.contains("try:")), options << "\n" << result.output);
  }
  BOOST_TEST(job_count == 58);
  BOOST_TEST(run_snugjob(make_explain_arguments("-- sbatch -p cpu,mem --mem=50000")).status == 0);
  BOOST_TEST(run_snugjob(make_explain_arguments("-- sbatch -p cpu -c16 --mem=30000")).status == 0);
}

BOOST_AUTO_TEST_CASE(heterogeneous_job_rejection_names_the_component) {
  const ProcessResult result = run_snugjob(make_explain_arguments("-- sbatch -c1 --mem=1G : -c64 --mem=900G"));
  BOOST_TEST(result.status == 1);
  BOOST_TEST(contains_text(result.output, "in component 2"));
}

BOOST_AUTO_TEST_CASE(no_job_is_rejected_if_another_plugin_follows_snugjob) {
  write_file("snugjob.json", R"({"state_dir": "state", "slurm_conf": "slurm.conf"})");
  for (const auto& [plugins, expected_status] :
       {std::pair{"snugjob,logging", 0}, {"logging,snugjob", 1}, {"logging", 1}}) {
    const std::string path = write_file(
        "slurm.conf",
        std::string("NodeName=n1 CPUs=4\nPartitionName=main Nodes=n1 Default=YES\nJobSubmitPlugins=") + plugins);
    for (const std::string& options : {std::string(), "--slurm-conf " + path}) {
      const ProcessResult result = run_snugjob(split_tokens("explain " + options + " -- sbatch -c8 --wrap=true"));
      BOOST_TEST(result.status == expected_status, plugins << " " << options << "\n" << result.output << result.errors);
    }
  }
}

BOOST_AUTO_TEST_CASE(json_output_sorts_fitting_types_by_price) {
  write_file("snugjob.json", R"({"instance_types": [{"name": "expensive", "cpus": 8, "memory": "64GiB", "price": 3},
                                               {"name": "tiny", "cpus": 1, "memory": "1GiB", "price": 1},
                                               {"name": "cheap", "cpus": 8, "memory": "16GiB", "price": 2}]})");
  const JsonDocument document(
      "output", run_snugjob({"explain", "--json", "--", "sbatch", "-c2", "--mem=4G", "--wrap=true"}).output);
  const JsonNode root = document.get_root();
  const Json::Value& result = root.raw();
  BOOST_TEST(result["fit"].asString() == "fits");
  BOOST_TEST(result["memory_mib"]["given"].asInt() == 4096);
  BOOST_REQUIRE(result["fitting_types"].size() == 2U);
  BOOST_TEST(result["fitting_types"][0]["name"].asString() == "cheap");
}

BOOST_AUTO_TEST_CASE(usage_error_exits_with_status_2_and_empty_stdout) {
  for (const char* line : {"-- qsub", "-- sbatch --mem=lots", "--no-such-option -- sbatch"}) {
    const ProcessResult result = run_snugjob(make_explain_arguments(line));
    BOOST_TEST((result.status == 2 && result.output.empty() && !result.errors.empty()), line);
  }
}

BOOST_AUTO_TEST_CASE(job_unknown_to_bjobs_is_explained_from_accounting) {
  const Stamp stamp{.requested_memory = MemoryRequest{MiB{32000}},
                    .granted_memory = MiB{8000},
                    .requested_cpus = {4},
                    .reason = Reason::lowered};
  write_file("lsb.acct", "");
  write_file("lsb.acct.1", AcctRecord{.description = set_stamp("", stamp)}.to_string());
  write_file("snugjob.json",
             make_lsf_config(megabytes_per_host + R"(, "accounting": "lsb.acct")", high_memory_and_high_cpu_types));
  write_file_atomically(get_path("bjobs"), "#!/bin/sh\necho 'Job <77> is not found' >&2; exit 255\n", 0755);
  const auto run_explain = [&](const char* id) {
    return run_process(
        {{get_build_path("bin/snugjob"), "explain", id, "--config", get_path("snugjob.json")}, {"PATH=" + get_path()}});
  };
  BOOST_TEST(contains_text(run_explain("77").output, "job 77[3] (alice, align): completed"));
  BOOST_TEST(contains_text(run_explain("77[3]").output, "32000 MiB, lowered to 8000 MiB"));
  BOOST_TEST(run_explain("7").status == 2);
}

BOOST_AUTO_TEST_SUITE_END()
