// Tests snugjob installed from packages or from source, without the build tree. Run by tests/run-installed.

#include <cstdlib>

#include "cluster/support/warm_history.hpp"
#include "os/file.hpp"
#include "serving.hpp"
#include "support/test_directory.hpp"

using namespace snugjob;
using namespace snugjob::testing;

// `arguments` become the script's positional parameters.
std::string run_shell_script(const std::string& script, Arguments arguments = {}) {
  arguments.insert(arguments.begin(), {"sh", "-ec", script, "sh"});
  return capture_output({.arguments = arguments, .timeout = hours(2)});
}

// Mounts an overlay on /usr. The sandbox already isolates /etc and /var/lib.
struct UsrOverlay : TestDirectory {
  UsrOverlay() {
    BOOST_TEST_REQUIRE(std::getenv("SNUGJOB_SANDBOX") != nullptr);
    run_shell_script(
        R"(cd "$1"; mkdir upper work; mount -t overlay -o lowerdir=/usr,upperdir=upper,workdir=work none /usr)",
        {get_path()});
  }
  ~UsrOverlay() { std::ignore = run_process({{"umount", "--lazy", "/usr"}}); }
};

// Adds to Slurm's files exactly the lines that `init` prints.
void apply_init_instructions(const TestCluster& cluster) {
  run_shell_script(
      "rm -r /run/cluster/lib/* /run/cluster/bin/*snugjob /var/lib/snugjob; sed -i /^PluginDir/d "
      "/etc/slurm/slurm.conf");
  const std::string init_output = cluster.get_output({"snugjob", "init"});
  BOOST_TEST_MESSAGE(init_output);
  run_shell_script(R"(echo "$1" | grep -E '^  (PluginDir|JobSubmitPlugins)=' | cut -c3- >>/etc/slurm/slurm.conf
           echo "$1" | grep '^  optional ' >>/etc/slurm/plugstack.conf
           sed -i 's/"mode": "observe"/"mode": "enforce"/; s/"guard": false/"guard": true/' /etc/snugjob/snugjob.json)",
                   {init_output});
  import_warm_history();
  const ProcessResult check = cluster.run({"snugjob", "check"});
  BOOST_TEST_REQUIRE(check.status == 0, check.output);
  run_shell_script(
      R"(cat /etc/slurm/slurm.conf >/run/cluster/edited.conf; "$1" stop; "$1" start --slurmd </run/cluster/edited.conf
           sed -i '\|^PluginDir=/run/cluster|d' /etc/slurm/slurm.conf)",
      {get_source_path("tests/cluster/slurm")});
}

void check_rejection_and_lowering(const TestCluster& cluster) {
  BOOST_TEST(wait_until([&] { return is_rejecting_unsatisfiable_jobs(cluster); }, Seconds{40}));
  const std::string job = cluster.submit({"-Jwarm", "--mem=2000", "--wrap=stress_job take 700"});
  BOOST_TEST(cluster.wait_for_end(job) == "COMPLETED");
  BOOST_TEST(parse_mebibytes(cluster.get_job_field(job, "MinMemoryNode"), UnitBase::binary).value_or(2000) < 700);
  BOOST_TEST(contains_text(cluster.get_output({"man", "snugjob"}), "--slurm-conf"));
}

BOOST_FIXTURE_TEST_SUITE(installed, UsrOverlay, *boost::unit_test::disabled())

BOOST_AUTO_TEST_CASE(debian_packages_enable_nothing_work_after_init_and_refuse_removal_while_in_use) {
  const std::string dpkg = "dpkg --no-triggers --log=/dev/null ";
  run_shell_script(R"(cd "$1"; cpack --config "$2" -B .)", {get_path(), get_build_path("CPackConfig.cmake")});
  const TestCluster cluster({.slurm_conf = short_partition});
  const std::string files_before = run_shell_script("find /etc -type f,l | sort");
  run_shell_script(dpkg + R"(--install "$1"/*.deb)", {get_path()});
  BOOST_TEST(run_shell_script("find /etc -type f,l | sort") == files_before);
  const std::string dependencies = run_shell_script("dpkg-query --show --showformat='${Depends}' 'snugjob*'");
  BOOST_TEST((dependencies.contains("snugjob-hook") && !dependencies.contains("slurm")), dependencies);

  apply_init_instructions(cluster);
  check_rejection_and_lowering(cluster);

  BOOST_TEST(contains_text(capture_error_message([&] { run_shell_script(dpkg + "--remove snugjob-slurmctld"); }),
                           "remove snugjob from JobSubmitPlugins"));
  run_shell_script("sed -i /^JobSubmitPlugins/d /etc/slurm/slurm.conf; " + dpkg +
                       R"sh(--remove $(for file in "$1"/*.deb; do dpkg-deb --field "$file" Package; done))sh",
                   {get_path()});
  cluster.restart_controller();
  BOOST_TEST(!is_lowering_jobs(cluster));
}

BOOST_AUTO_TEST_CASE(fresh_clone_builds_installs_and_works) {
  run_shell_script(R"sh(git clone -q "file://$1" "$SNUGJOB_DISK/clone"; cd "$SNUGJOB_DISK/clone"
           cmake -S . -B build; cmake --build build --parallel "$(nproc)"; cmake --install build
           cd /; rm -r "$SNUGJOB_DISK/clone")sh",
                   {get_source_path("")});
  const TestCluster cluster({.slurm_conf = short_partition});
  apply_init_instructions(cluster);
  check_rejection_and_lowering(cluster);
}

BOOST_AUTO_TEST_SUITE_END()

// The packages are already installed, in a chroot without the compiler's libraries.
BOOST_FIXTURE_TEST_SUITE(fresh_root, TestDirectory, *boost::unit_test::disabled())

BOOST_AUTO_TEST_CASE(packages_reject_and_lower_jobs) {
  const TestCluster cluster({.slurm_conf = short_partition});
  apply_init_instructions(cluster);
  check_rejection_and_lowering(cluster);
}

BOOST_AUTO_TEST_CASE(packaged_esub_rejects_a_job) {
  const std::string config = write_file(
      "lsf.json",
      R"({"lsf": {"unit_for_limits": "MB", "reserve": "host"}, "state_dir": "state", "instance_types": [{"name": "small", "cpus": 2, "memory": 4000}]})");
  const std::string parameters = write_file("parameters", "LSB_SUB_RES_REQ=\"rusage[mem=9000]\"\n");
  const ProcessResult result =
      run_process({{"/usr/libexec/snugjob/esub.snugjob"},
                   {"SNUGJOB_CONFIG=" + config, "LSB_SUB_PARM_FILE=" + parameters, "LSB_SUB_ABORT_VALUE=97"}});
  BOOST_TEST(result.status == 97);
  BOOST_TEST(contains_text(result.errors, "can never start"));
}

BOOST_AUTO_TEST_SUITE_END()
