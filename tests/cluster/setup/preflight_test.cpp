// init and check against real daemons and plugins.
#include <filesystem>

#include "os/file.hpp"
#include "serving.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(preflight)

BOOST_AUTO_TEST_CASE(initial_config_passes_check_and_rejects_no_job) {
  const TestCluster cluster({.slurm_conf = short_partition, .plugin = true, .slurmd = true, .guard = true});
  std::filesystem::remove_all(TestCluster::state_dir);
  cluster.get_output({"sh", "-c", "umask 077 && snugjob init"});
  BOOST_TEST(cluster.get_output({"stat", "-c", "%U %a", TestCluster::state_dir}) == "slurm 755\n");
  BOOST_TEST(contains_text(read_file(TestCluster::snugjob_json), R"("guard": true)"));
  cluster.get_output({"snugjob", "sync"});
  BOOST_TEST(contains_text(cluster.run({"snugjob", "check"}).output, "0 errors, 0 warnings"));
  BOOST_TEST(wait_until([&] { return !is_rejecting_unsatisfiable_jobs(cluster); }));

  cluster.get_output({"chown", "root", "/var/lib/snugjob/model.secret"});
  BOOST_TEST(contains_text(cluster.run({"snugjob", "check"}).output, "fix: chown slurm /var/lib/snugjob/model.secret"));
}

BOOST_AUTO_TEST_CASE(slurm_conf_edit_not_loaded_by_controller_is_reported_as_drift) {
  const TestCluster cluster;
  cluster.get_output({"sed", "-i", "s/RealMemory=4000/RealMemory=3000/", TestCluster::slurm_conf});
  BOOST_TEST(contains_text(cluster.run({"snugjob", "check"}).output,
                           "node1: 8 CPUs and 3000 MiB in slurm.conf, but 8 CPUs and 4000 MiB in the controller"));
}

BOOST_AUTO_TEST_SUITE_END()
