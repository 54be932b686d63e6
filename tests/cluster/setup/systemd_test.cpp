// The packages' units, and Slurm's, under a real systemd. Run by tests/run-systemd, in a guest that is then discarded.
#include <cstdlib>

#include "cluster/support/test_cluster.hpp"
#include "cluster/support/warm_history.hpp"
#include "os/file.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(systemd, *boost::unit_test::disabled())

void configure_guest() {
  write_file_atomically(TestCluster::slurm_conf, R"(ClusterName=test
SlurmctldHost=node1
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
MailProg=/bin/true
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
ReturnToService=2
MessageTimeout=60
JobSubmitPlugins=snugjob
NodeName=node1 CPUs=2 RealMemory=3000
PartitionName=main Nodes=ALL Default=YES
)");
  write_file_atomically("/etc/slurm/cgroup.conf", "ConstrainRAMSpace=yes\nConstrainSwapSpace=yes\n");
  write_file_atomically("/etc/slurm/plugstack.conf", "optional snugjob_guard.so\n");
  capture_output({{"useradd", "--create-home", "alice"}});
  capture_output({{"snugjob", "init"}});
  create_directory("/var/www", 0755);
  write_file_atomically(TestCluster::snugjob_json, R"({"memory": {"guard": true},
    "distribution": {"file": "/var/www/snugjob.model", "url": "http://127.0.0.1:8080/snugjob.model"}})");
  import_warm_history();
}

bool has_unit_succeeded(const std::string& unit) {
  return capture_output({{"systemctl", "show", "--property=Result,ExecMainCode", unit}}) ==
         "Result=success\nExecMainCode=1\n";  // CLD_EXITED
}

BOOST_AUTO_TEST_CASE(units_run_and_a_lowered_job_borrows_in_the_scope_of_slurmstepd) {
  BOOST_TEST_REQUIRE(std::getenv("SNUGJOB_GUEST") != nullptr);
  configure_guest();
  capture_output({{"systemctl", "start", "dbus", "munge", "slurmctld", "slurmd"}});
  BOOST_TEST_REQUIRE(wait_until([] { return run_process({{"sinfo", "-h", "-o%t"}}).output == "idle\n"; }));
  capture_output({{"systemctl", "enable", "--now", "snugjob-sync", "snugjob-export.timer"}});
  const std::string metrics_path = "/var/lib/snugjob/metrics/snugjob.prom";
  BOOST_TEST_REQUIRE(wait_until([&] { return file_exists(metrics_path); }));
  BOOST_TEST(contains_text(read_file(metrics_path), "\nsnugjob_controller_hook_loaded 1\n"));
  const ProcessResult check = run_process({{"snugjob", "check"}});
  BOOST_TEST(check.status == 0, check.output);

  const std::string job(
      trim(capture_output({{"setpriv", "--reuid=alice", "--regid=alice", "--clear-groups", "sbatch", "--parsable",
                            "--wait", "-Jwarm", "--mem=2000", "--chdir=/home/alice", "--output=output",
                            "--wrap=stress_job take 700 && cat /proc/self/cgroup"}})));
  const std::string cgroup = read_file("/home/alice/output");
  BOOST_TEST((cgroup.starts_with("0::/system.slice/") && cgroup.contains("slurmstepd.scope/")), cgroup);
  const std::string reservation = capture_output({{"squeue", "-h", "--states=all", "-o%m", "-j", job}});
  BOOST_TEST(parse_mebibytes(trim(reservation), UnitBase::binary).value() < 700);

  BOOST_TEST(wait_until([] { return has_unit_succeeded("snugjob-export.service"); }));
  capture_output({{"systemd-run", "busybox", "httpd", "-f", "-p", "127.0.0.1:8080", "-h", "/var/www"}});
  capture_output({{"systemctl", "enable", "--now", "snugjob-pull.timer"}});
  BOOST_TEST(wait_until([] { return has_unit_succeeded("snugjob-pull.service"); }));
  BOOST_TEST(capture_output({{"systemctl", "show", "--property=NRestarts", "snugjob-sync"}}) == "NRestarts=0\n");
}

BOOST_AUTO_TEST_SUITE_END()
