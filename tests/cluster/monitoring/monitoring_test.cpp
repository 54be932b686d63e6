// The decision log, `explain JOBID` and the metrics, on a real controller.
#include <filesystem>
#include <format>

#include "formats/sqlite.hpp"
#include "watched_cluster.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

constexpr const char* controller_metrics = "/var/lib/snugjob/metrics/snugjob-node1.prom";
constexpr const char* collector_metrics = "/var/lib/snugjob/metrics/snugjob.prom";

bool wait_for_metric(std::string_view metric, std::string_view labels, int value) {
  const std::string line = std::format("\nsnugjob_hook_{}{{controller=\"node1\"{}}} {}\n", metric, labels, value);
  return wait_until([&] { return file_exists(controller_metrics) && read_file(controller_metrics).contains(line); },
                    Seconds{60});
}

}  // namespace

BOOST_AUTO_TEST_SUITE(monitoring)

BOOST_AUTO_TEST_CASE(request_is_recovered_from_decision_log_after_admin_comment_is_overwritten) {
  const MonitoredCluster cluster({.slurm_conf = "MinJobAge=2\nPrivateData=jobs\n", .accounting = true, .slurmd = true});
  const std::string job = cluster.submit_align_job();
  const std::string lowered_text =
      std::format("2000 MiB, lowered to {} MiB", split_tokens(cluster.get_job_field(job, "MinMemoryNode"), "M").at(0));
  BOOST_TEST(contains_text(cluster.get_output({"snugjob", "explain", job}, User::alice), lowered_text));

  cluster.get_output({"scontrol", "update", "JobId=" + job, "AdminComment=JS1:H4sIAAAA"});
  cluster.get_output({"scontrol", "release", job});
  cluster.wait_for_state(job, "COMPLETED");
  BOOST_TEST(cluster.wait_for_explanation(job, lowered_text));
  BOOST_TEST(
      contains_text(cluster.get_output({"snugjob", "explain", job, "--json"}, User::alice), R"("source": "record")"));
  BOOST_TEST(!cluster.run({"snugjob", "explain", job, "--user=alice"}, User::bob).output.contains("lowered"));

  cluster.restart_controller();
  BOOST_TEST_REQUIRE(wait_until([&] { return cluster.run({"scontrol", "show", "job", job}).status != 0; }));
  const std::string output_after_purge = cluster.get_output({"snugjob", "explain", job}, User::alice);
  BOOST_TEST(contains_text(output_after_purge, "completed"));
  BOOST_TEST(contains_text(output_after_purge, lowered_text));
}

BOOST_AUTO_TEST_CASE(observed_rejected_and_stuck_jobs_are_explained_and_counted_in_valid_metrics) {
  const MonitoredCluster cluster;
  BOOST_TEST(cluster.run({"sbatch", "--mem=9G", "--wrap=echo my-secret"}, User::alice).status != 0);
  write_file_atomically(TestCluster::snugjob_json,
                        R"({"memory": {"mode": "observe", "unprotected": "allow"}, "fit": {"mode": "observe"}})");
  BOOST_TEST_REQUIRE(wait_until([&] { return !cluster.is_lowered({}, User::bob); }));
  const std::string stuck_job = cluster.submit({"--hold", "--mem=9G", "--wrap=true"});
  const std::string observed_job = cluster.submit_align_job({"--array=1-3"});
  BOOST_TEST(cluster.get_job_field(observed_job, "AdminComment") == "");
  BOOST_TEST(cluster.wait_for_explanation(observed_job + "_2", "unchanged: the configured mode is observe;"));
  BOOST_TEST(!cluster.get_output({"snugjob", "explain", observed_job}, User::bob).contains("recommended"));

  const ProcessResult stuck_result = cluster.run({"snugjob", "explain", stuck_job}, User::alice);
  BOOST_TEST(stuck_result.status == 1);
  BOOST_TEST(contains_text(stuck_result.output, "can never start"));
  BOOST_TEST(cluster.run({"snugjob", "explain", "9999"}, User::alice).status == 2);
  BOOST_TEST(cluster.run({"grep", "-r", "my-secret", TestCluster::state_dir}).status == 1);
  BOOST_TEST(contains_text(cluster.get_output({"snugjob", "report", "--json"}), R"("rejected": 1,)"));

  BOOST_TEST(wait_for_metric("misfits_total", R"(,action="accepted")", 1));
  BOOST_TEST(wait_for_metric("misfits_total", R"(,action="rejected")", 1));
  for (const char* path : {controller_metrics, collector_metrics}) {
    BOOST_CHECK_NO_THROW(cluster.get_output({"promtool", "check", "metrics"}, User::root, read_file(path)));
    BOOST_TEST(!read_file(path).contains("alice"));
  }
}

BOOST_AUTO_TEST_CASE(missing_truncated_or_newer_model_clears_model_usable_and_leaves_jobs_unchanged) {
  const MonitoredCluster cluster;
  const std::string model = std::string(TestCluster::state_dir) + "/model.sqlite";
  const std::string valid_model = read_file(model);
  const std::function<void()> corruptions[] = {
      [&] { std::filesystem::remove(model); }, [&] { std::filesystem::resize_file(model, valid_model.size() / 2); },
      [&] { Database(model, Database::Access::write).execute("PRAGMA user_version = 2"); }};
  for (const auto& corrupt_model : corruptions) {
    write_file_atomically(model, valid_model);
    BOOST_TEST_REQUIRE(wait_for_metric("model_usable", "", 1));
    corrupt_model();
    BOOST_TEST_REQUIRE(wait_for_metric("model_usable", "", 0));
    BOOST_TEST(!cluster.is_lowered());
  }
}

BOOST_AUTO_TEST_CASE(full_disk_or_unwritable_directory_affects_only_decision_log) {
  const MonitoredCluster cluster;
  const std::string directory = std::string(TestCluster::state_dir) + "/record/controller";
  BOOST_TEST_REQUIRE(wait_for_metric("in_order", R"(,part="record")", 1));
  // Fill the tmpfs before the bind mount; otherwise a log entry may take its only page first.
  cluster.get_output({"mount", "--mkdir", "-t", "tmpfs", "-o", "size=4k,mode=777", "full", "/run/full"});
  write_file_atomically("/run/full/filler", std::string(4096, 'x'));
  cluster.get_output({"mount", "--bind", "/run/full", directory});
  BOOST_TEST(cluster.is_lowered());
  BOOST_TEST(
      wait_until([&] { return cluster.read_log().contains("No space left on device; decisions are not recorded"); }));
  cluster.get_output({"umount", "--lazy", directory});
  cluster.get_output({"chmod", "0", directory});
  BOOST_TEST(cluster.is_lowered());
  BOOST_TEST(wait_for_metric("in_order", R"(,part="record")", 0));
}

BOOST_AUTO_TEST_SUITE_END()
