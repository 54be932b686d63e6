// The esub's entries in the decision log.
#include "support/decision_log_fixture.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_FIXTURE_TEST_SUITE(esub_logging, DecisionLogFixture)

BOOST_AUTO_TEST_CASE(esub_logs_rejection_to_spool_file_unless_disabled) {
  const auto run_esub = [&](const std::string& settings) {
    write_file("snugjob.json", R"({"state_dir": "state", "instance_types": [{"name": "a", "cpus": 2, "memory": 900}],
                              "lsf": {"unit_for_limits": "MB", "reserve": "host"})" +
                                   settings + "}");
    write_file("parm", "LSB_SUB_RES_REQ=\"rusage[mem=5000]\"\n");
    return run_process({{get_build_path("bin/esub.snugjob")},
                        {"SNUGJOB_CONFIG=" + get_path("snugjob.json"), "SNUGJOB_LOG=" + get_path("log"),
                         "LSB_SUB_PARM_FILE=" + get_path("parm"), "LSB_SUB_ABORT_VALUE=83"}})
        .status;
  };
  BOOST_TEST(run_esub("") == 83);
  BOOST_TEST(!file_exists(get_spool_path()));
  StateDirectory(config.state_dir).create_esub_spool_file(::getuid());
  BOOST_TEST(run_esub("") == 83);
  BOOST_TEST(run_esub(R"(, "enabled": false)") == 0);
  merge_and_write_metrics();
  BOOST_TEST(contains_text(read_metrics(), "snugjob_recorded_misfits_total{action=\"rejected\"} 1\n"));
}

BOOST_AUTO_TEST_SUITE_END()
