// snugjob init, and check on the LSF site that it sets up.
#include <format>

#include "config/config.hpp"
#include "support/fake_host.hpp"

using namespace snugjob;
using namespace snugjob::testing;

struct UnconfiguredHost : FakeHost {
  UnconfiguredHost() { std::filesystem::remove(get_path("snugjob.json")); }

  [[nodiscard]] ProcessResult run_init(const std::string& scheduler) const {
    return run_on_host(
        {"init", "--" + scheduler + "-conf", get_path(scheduler + ".conf"), "--state-dir", get_path("var/state")});
  }

  void install_lsf(std::string_view extra_lines) {
    write_file(
        "lsf.conf",
        std::format(
            "LSF_CONFDIR={0}\nLSF_SERVERDIR={0}/etc\rLSB_CONFDIR={0}/conf\r\nLSB_SHAREDIR=\"{0}/work\" # here\n{1}",
            get_path(), extra_lines));
    write_file("conf/one/configdir/lsb.params", "Begin Parameters\nRESOURCE_RESERVE_PER_TASK = y\nEnd Parameters\n");
    write_file("work/one/logdir/lsb.acct", "");
    set_host_memory("16000M");
    add_program("bin/bhosts", "HOST_NAME STATUS JL/U MAX NJOBS RUN SSUSP USUSP RSV\nnode01 ok - 8 0 0 0 0 0");
  }

  void set_host_memory(std::string_view memory) {
    add_program("bin/lshosts", std::format("HOST_NAME type model cpuf ncpus maxmem maxswp server RESOURCES\n"
                                           "node01 linux Xeon 100.0 8 {} - Yes ()",
                                           memory));
  }
};

BOOST_FIXTURE_TEST_SUITE(init_command, UnconfiguredHost)

BOOST_AUTO_TEST_CASE(initial_config_only_observes_and_hook_follows_existing_plugins) {
  write_file("slurm.conf", std::string(valid_slurm_conf) + "JobSubmitPlugins=lua\n");
  BOOST_TEST(contains_text(run_init("slurm").output, "\n  JobSubmitPlugins=lua,snugjob\n"));
  const Config config = load_config(get_path("snugjob.json"));
  for (const Mode mode : {config.policy.fit, config.policy.memory.mode, config.policy.cpu.mode})
    BOOST_TEST(mode == Mode::observe);
  BOOST_TEST(!config.policy.memory.guarded.match_all);
  BOOST_TEST(contains_text(read_file(config.path), "c[1-4]: 8 CPUs, 30000 MiB"));
  BOOST_TEST(std::filesystem::is_directory(config.state_dir + "/metrics"));
  BOOST_TEST(contains_text(run_check(0), "0 errors"));
}

BOOST_AUTO_TEST_CASE(existing_files_are_not_overwritten) {
  install_lsf("");
  write_file("bhosts.txt", "mine");
  BOOST_TEST(run_init("lsf").status == 2);
  BOOST_TEST(read_file(get_path("bhosts.txt")) == "mine");
  BOOST_TEST(!file_exists(get_path("snugjob.json")));
}

BOOST_AUTO_TEST_CASE(unset_lsf_unit_is_not_guessed) {
  install_lsf("");
  BOOST_TEST(run_init("lsf").status == 0);
  BOOST_TEST(!load_config(get_path("snugjob.json")).lsf.settings.unit_mib);
  BOOST_TEST(contains_text(run_check(0), "lsf.unit_for_limits is not set"));
}

BOOST_AUTO_TEST_CASE(init_reads_lsf_settings_and_check_detects_later_drift) {
  install_lsf("LSF_UNIT_FOR_LIMITS=GB\nLSB_ESUB_METHOD=\"site\"\n");
  write_file("lsf.cluster.one", "Begin ClusterAdmins\nAdministrators = daemon other\nEnd ClusterAdmins\n");
  BOOST_TEST(contains_text(run_init("lsf").output, "/esub.site \"$LSF_SERVERDIR\"/esub.snugjob.d/10-esub.site"));
  const LsfConfig lsf = load_config(get_path("snugjob.json")).lsf;
  BOOST_TEST((lsf.settings.unit_mib == 1024 && lsf.settings.reserve_per == Per::task));
  BOOST_TEST(lsf.administrator.value_or("") == "daemon");
  BOOST_TEST(lsf.accounting.value_or("") == get_path("work/one/logdir/lsb.acct"));

  install_lsf("LSF_UNIT_FOR_LIMITS=GB\nLSB_ESUB_METHOD=snugjob\n");
  BOOST_TEST(contains_text(run_check(1), "esub.snugjob: cannot run"));
  add_program("etc/esub.snugjob", "");
  BOOST_TEST(contains_text(run_check(0), "esub.snugjob is installed"));

  install_lsf("LSF_UNIT_FOR_LIMITS=MB\nLSB_ESUB_METHOD=\"snugjob site\"\n");
  set_host_memory("64000M");
  std::filesystem::permissions(get_path("lshosts.txt"), std::filesystem::perms{0600});
  const std::string findings = run_check(1);
  for (const char* expected_text : {"set it to \"MB\"", "LSF runs another esub", "users cannot read"})
    BOOST_TEST(contains_text(findings, expected_text));
  BOOST_TEST(contains_text(findings, "offers more than any configured type"));
}

BOOST_AUTO_TEST_SUITE_END()
