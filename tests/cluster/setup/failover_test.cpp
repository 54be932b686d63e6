// Failover between two real controllers. The backup has its own state_dir, which only `snugjob pull` populates.
#include <format>

#include "cluster/support/warm_history.hpp"
#include "serving.hpp"
#include "support/fake_http_server.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

constexpr const char* backup_json = "/etc/snugjob/backup.json";

// With a SlurmctldTimeout below 4, the primary replaces its heartbeat file continuously, so a kill often leaves none.
struct FailoverCluster : TestCluster {
  FailoverCluster()
      : TestCluster(
            {.slurm_conf = std::string(short_partition) +
                           "SlurmctldHost=node1(127.0.0.1)\nSlurmctldHost=node2(127.0.0.2)\nSlurmctldTimeout=4\n"
                           "MessageTimeout=4\nCommunicationParameters=NoCtldInAddrAny\n",
             .snugjob_json = R"({"memory": {"unprotected": "allow"}, "distribution": {"file": "/run/cluster/bundle"}})",
             .plugin = true,
             .before_start = import_warm_history}) {
    get_output({"install", "-d", "-o", "slurm", "/run/cluster/backup"});
    configure_backup("");
    get_output({get_source_path("tests/cluster/slurm"), "start_backup"});
  }

  static void configure_backup(const std::string& url) {
    write_file_atomically(backup_json,
                          std::format(R"({{"state_dir": "/run/cluster/backup", "memory": {{"unprotected": "allow"}},
                                                   "distribution": {{"url": "{}"}}}})",
                                      url));
  }

  void pull_model_to_backup() const {
    get_output({"snugjob", "export"});
    get_output({"cp", std::string(state_dir) + "/model.secret", "/run/cluster/backup"});
    const FakeHttpServer server({make_http_response("200 OK", read_file("/run/cluster/bundle"))});
    configure_backup(server.url);
    get_output({"snugjob", "pull", "--config", backup_json});
  }

  // Returns once the backup rejects jobs.
  void kill_primary() const {
    get_output({"kill", "-KILL", std::string(trim(read_file("/run/cluster/pids/slurmctld")))});
    const bool is_backup_active =
        wait_until([&] { return read_log("backup").contains("Running as primary controller"); }, Seconds{90});
    BOOST_TEST_REQUIRE(is_backup_active, read_file("/run/cluster/log/unshare.out"));
    // The hook rejects no job until it has fetched the partitions again.
    BOOST_TEST_REQUIRE(wait_until([&] { return is_rejecting_unsatisfiable_jobs(*this); }));
  }
};

BOOST_FIXTURE_TEST_SUITE(failover, FailoverCluster)

BOOST_AUTO_TEST_CASE(backup_rejects_and_lowers_jobs_with_pulled_model) {
  pull_model_to_backup();
  BOOST_TEST(get_output({"stat", "-c", "%U %a", "/run/cluster/backup/keys/alice.key"}) == "alice 400\n");
  BOOST_TEST(is_lowering_jobs(*this));
  kill_primary();
  BOOST_TEST(is_lowering_jobs(*this));
}

BOOST_AUTO_TEST_CASE(backup_without_model_accepts_jobs_unchanged) {
  kill_primary();
  BOOST_TEST(!is_lowering_jobs(*this));
  BOOST_TEST(contains_text(read_log("backup"), "the model is missing"));
}

BOOST_AUTO_TEST_SUITE_END()
