// snugjob check on a Slurm site's files. Plugins and live nodes are tested in tests/cluster/setup.
#include "formats/json.hpp"
#include "state/suspensions.hpp"
#include "support/fake_host.hpp"

using namespace snugjob;
using namespace snugjob::testing;

struct FakeSlurmHost : FakeHost {
  FakeSlurmHost() {
    write_config();
    add_to_slurm_conf("");
  }
  void add_to_slurm_conf(const std::string& lines) { write_file("slurm.conf", valid_slurm_conf + lines); }
};

BOOST_FIXTURE_TEST_SUITE(check_command, FakeSlurmHost)

BOOST_AUTO_TEST_CASE(valid_site_passes_in_text_and_json_formats) {
  BOOST_TEST(contains_text(run_check(0), "4 nodes in 1 partition"));
  const JsonDocument result("output", run_on_host({"check", "--json"}).output);
  BOOST_TEST(result.get_root().at("faults").get_integer(0) == 0);
  BOOST_TEST(result.get_root().at("findings").get_items().front().at("topic").get_string() == "configuration");
}

BOOST_AUTO_TEST_CASE(invalid_configuration_is_an_error_with_line_number) {
  write_file("snugjob.json", "{\n\"memroy\": {}}");
  BOOST_TEST(contains_text(run_check(1), "snugjob.json:2: memroy: unknown key"));
}

BOOST_AUTO_TEST_CASE(hook_must_be_last_in_job_submit_plugins) {
  add_to_slurm_conf("JobSubmitPlugins=job_submit/snugjob,lua\n");
  BOOST_TEST(contains_text(run_check(1), "fix: set JobSubmitPlugins=lua,snugjob"));
}

BOOST_AUTO_TEST_CASE(node_line_without_real_memory_is_an_error) {
  add_to_slurm_conf("NodeName=d[1-4] CPUs=8\nNodeName=DEFAULT RealMemory=900\nNodeName=e1\n");
  BOOST_TEST(contains_text(run_check(1), "slurm.conf:6: NodeName=d[1-4] has no RealMemory"));
  BOOST_TEST(contains_text(run_check(1), "1 error,"));
}

BOOST_AUTO_TEST_CASE(unscheduled_memory_is_a_warning) {
  add_to_slurm_conf("SelectTypeParameters=CR_CPU\n");
  BOOST_TEST(contains_text(run_check(0), "lowering it frees nothing"));
}

BOOST_AUTO_TEST_CASE(configured_guard_must_be_loaded_and_able_to_lend) {
  write_config(R"("memory": {"guard": true},)");
  write_file("plugstack.conf", "# optional snugjob_guard.so\ninclude plugstack.d/*.conf\n");
  BOOST_TEST(contains_text(run_check(1), "this host does not load the guard"));
  write_file("plugstack.d/guard.conf", "required snugjob_guard.so\n");
  BOOST_TEST(contains_text(run_check(1), "fix: set ConstrainRAMSpace=yes"));
  write_file("cgroup.conf", "ConstrainRAMSpace=yes\n");
  BOOST_TEST(contains_text(run_check(0), "guard.conf:1: a required plugin"));
  for (const char* line : {"VSizeFactor=110", "JobAcctGatherParams=OverMemoryKill", "SlurmdParameters=contain_spank",
                           "TaskPlugin=task/none"}) {
    add_to_slurm_conf(line);
    BOOST_TEST(contains_text(run_check(1), "the guard cannot lend"));
  }
  add_to_slurm_conf("JobAcctGatherParams=NoOverMemoryKill\nVSizeFactor=0");
  BOOST_TEST(contains_text(run_check(0), "0 errors"));
}

BOOST_AUTO_TEST_CASE(configured_types_must_cover_the_nodes) {
  write_config(R"("instance_types": [{"name": "small", "cpus": 8, "memory": 20000}],)");
  BOOST_TEST(contains_text(run_check(1), "c[1-4] (8 CPUs and 30000 MiB, 0 GPUs) offers more than any configured type"));
  write_config(R"("instance_types": [{"name": "large", "cpus": 8, "memory": 40000}],)");
  BOOST_TEST(contains_text(run_check(0), "no node is as large as the type large"));
}

BOOST_AUTO_TEST_CASE(corrupt_model_and_world_readable_secret_are_errors) {
  BOOST_TEST(contains_text(run_check(0), "no model yet"));
  import_runs("150");
  write_suspensions(get_path("state"), {{.partition = "main", .reason = "too many kills"}});
  BOOST_TEST(contains_text(run_check(0), "is valid"));
  BOOST_TEST(contains_text(run_check(0), "suspended in main: too many kills"));

  std::filesystem::permissions(get_path("state/model.secret"), std::filesystem::perms{0444});
  BOOST_TEST(contains_text(run_check(1), "fix: chmod go= " + get_path("state/model.secret")));
  write_file("state/model.sqlite", read_file(get_path("state/model.sqlite")).substr(0, 9000));
  BOOST_TEST(contains_text(run_check(1), "the model is corrupt"));
}

BOOST_AUTO_TEST_CASE(accounting_without_peak_memory_is_a_warning) {
  import_runs("");
  BOOST_TEST(contains_text(run_check(0), "30 of 30 completed jobs have no memory usage recorded"));
}

BOOST_AUTO_TEST_SUITE_END()
