// Which LSF jobs the esub, `sync` and `check` take to be protected by the job starter.
#include "support/fake_lsf.hpp"

using namespace snugjob;
using namespace snugjob::testing;

struct GuardedLsfFixture : FakeLsf {
  GuardedLsfFixture() {
    configure_memory(R"("guard": true)");
    write_file("lsf.conf", read_file(get_path("lsf.conf")) + "LSB_MOD_ALL_JOBS=Y\n");
    add_program("snugjob-starter", "");
    import_class("warm", 1, 8000, 500);
    set_queues(format_guarded_queue("normal", "", true));
  }

  void configure_memory(std::string_view members) {
    write_file("snugjob.json", std::format(R"({{"state_dir": "state", "memory": {{{}}},
      "lsf": {{"unit_for_limits": "MB", "reserve": "host", "discover": true}}}})",
                                           members));
  }

  [[nodiscard]] std::string format_guarded_queue(std::string_view name, std::string_view lines,
                                                 bool is_default = false) const {
    return format_queue(name, std::format("{}\nJOB_STARTER:  {};", lines, get_path("snugjob-starter")), is_default);
  }

  void set_queues(const std::string& queues) {
    start_cluster(queues);
    run_sync();
  }

  bool is_lowered(const std::string& flags = "") {
    return !submit_job("-J warm -R 'rusage[mem=8000]' " + flags).changes.requirement.empty();
  }

  [[nodiscard]] std::string get_check_output() const { return run_on_host({"check"}).output; }
};

BOOST_FIXTURE_TEST_SUITE(lsf_protection, GuardedLsfFixture)

BOOST_AUTO_TEST_CASE(covered_job_is_lowered_without_memory_unprotected) {
  BOOST_TEST(contains_text(submit_job("-J warm -R 'rusage[mem=8000]'").changes.description, "limit=lend"));
  BOOST_TEST(is_lowered("-W 60"));
  BOOST_TEST(contains_text(get_check_output(), "queue normal runs the starter"));
  for (const char* flags : {"-Jd mine", "-q unknown", "-app unknown", "-n 2", "-gpu num=1"})
    BOOST_TEST(!is_lowered(flags), flags);
  configure_memory(R"("guard": ["other"])");
  BOOST_TEST(!is_lowered());
  BOOST_TEST(contains_text(get_check_output(), "memory.guard lists other, which is no queue"));
}

BOOST_AUTO_TEST_CASE(job_is_unprotected_without_a_snapshot_or_without_the_semicolon) {
  std::filesystem::remove(get_path("state/lsf-live-queues.digest"));
  BOOST_TEST(!is_lowered());
  set_queues(format_queue("normal", "JOB_STARTER:  " + get_path("snugjob-starter"), true));
  BOOST_TEST(!is_lowered());
  BOOST_TEST(contains_text(get_check_output(), "its JOB_STARTER does not run the starter"));
}

BOOST_AUTO_TEST_CASE(check_reports_a_starter_that_is_not_installed) {
  std::filesystem::remove(get_path("snugjob-starter"));
  BOOST_TEST(contains_text(get_check_output(), "not every user can run " + get_path("snugjob-starter")));
}

BOOST_AUTO_TEST_CASE(job_is_unprotected_if_a_neighbor_may_run_without_the_starter) {
  set_queues(format_guarded_queue("normal", "HOSTS:  cn1 cn2", true) +
             format_guarded_queue("big", "HOSTS:  big1 old1") + format_queue("legacy", "HOSTS:  old1"));
  BOOST_TEST(is_lowered());
  BOOST_TEST(!is_lowered("-q 'normal big'"));
  BOOST_TEST(contains_text(get_check_output(), "queue big are unprotected: queue legacy runs jobs on its hosts"));
  set_output("bapp", "APPLICATION NAME: mpi\nSTATISTICS:\nPARAMETERS:\nJOB_STARTER: /site/pam\n");
  run_sync();
  BOOST_TEST(!is_lowered());
}

BOOST_AUTO_TEST_CASE(job_is_unprotected_if_its_run_limit_cannot_be_extended) {
  set_queues(format_guarded_queue(
                 "normal", "DEFAULT LIMITS:\n RUNLIMIT\n 60.0 min\nMAXIMUM LIMITS:\n RUNLIMIT\n 600.0 min", true) +
             format_guarded_queue("fixed", " RUNLIMIT\n 600.0 min of cn1"));
  BOOST_TEST(is_lowered());
  BOOST_TEST(is_lowered("-W 300"));
  BOOST_TEST(!is_lowered("-W 301"));
  BOOST_TEST(!is_lowered("-q fixed"));
  BOOST_TEST(contains_text(get_check_output(), "jobs without -W in queue fixed are unprotected"));
  write_file("lsf.conf", "");
  run_sync();
  BOOST_TEST(!is_lowered());
  configure_memory(R"("guard": true, "unprotected": {"causes": ["run_limit"]})");
  BOOST_TEST(is_lowered());
}

BOOST_AUTO_TEST_CASE(sync_restores_a_pending_job_whose_queue_has_lost_the_starter) {
  const lsf::JobOptions lowered = submit_job("-J warm -R 'rusage[mem=8000]'").changes;
  write_file("entry",
             std::format("Job <7>, Job Name <warm>, User <{}>, Status <PEND>, Queue <normal>, Job Description <{}>\n"
                         "Sat Jan  9 13:47:15: Submitted from host <h>, Requested Resources <{}>;\n",
                         get_current_user_name(), lowered.description, lowered.requirement));
  add_script("bin/bjobs", std::format("case $3 in -o) echo 7 {};; *) cat entry;; esac", get_current_user_name()));
  add_script("bin/bmod", R"(echo "$2" >> calls)");
  write_file("calls", "");
  run_sync();
  BOOST_TEST(!read_file(get_path("calls")).contains("mem=8000"));
  set_output("bqueues", format_queue("normal", "", true));
  run_sync();
  BOOST_TEST(contains_text(read_file(get_path("calls")), "rusage[mem=8000]"));
}

BOOST_AUTO_TEST_SUITE_END()
