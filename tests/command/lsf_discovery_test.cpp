// Rejection and lowering with the hosts, queues and application profiles of a live LSF cluster.
#include <unistd.h>

#include "support/fake_lsf.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

const std::string added_host_row = "huge1 X86_64 Platinum 15.0 72 3.9T - Yes ()\n";
const std::string down_host_row = "cn3 UNKNOWN UNKNOWN_ 1.0 - - - Yes ()\n";

}  // namespace

BOOST_FIXTURE_TEST_SUITE(lsf_discovery, FakeLsf)

BOOST_AUTO_TEST_CASE(rejection_is_confirmed_with_the_live_hosts) {
  start_cluster();
  BOOST_TEST(is_rejected("-R 'rusage[mem=3TB]'"));
  BOOST_TEST(is_rejected("-R 'select[rhel7] rusage[mem=500G]'"));
  set_output("lshosts", saved_lshosts + added_host_row);
  BOOST_TEST(!is_rejected("-R 'rusage[mem=3TB]'"));
}

BOOST_AUTO_TEST_CASE(recent_snapshot_rejects_without_commands_unless_the_job_names_a_new_host) {
  start_cluster();
  run_sync();
  add_script("bin/lshosts", "touch called; cat lshosts.out; echo '" + added_host_row + "'");
  BOOST_TEST(is_rejected("-R 'rusage[mem=9TB]'"));
  BOOST_TEST(!file_exists(get_path("called")));
  BOOST_TEST(!is_rejected("-m huge1 -R 'rusage[mem=3TB]'"));
}

BOOST_AUTO_TEST_CASE(unconfirmed_listing_rejects_only_by_size_and_only_for_a_day) {
  for (const char* flags : {"-m huge1@cluster2 -R 'rusage[mem=3TB]'", "-m huge1 -R 'rusage[mem=3TB]'",
                            "-clusters cluster2 -R 'rusage[mem=3TB]'", "-R 'select[rhel7] rusage[mem=500G]'"}) {
    BOOST_TEST(!is_rejected(flags), flags);
    BOOST_TEST(run_on_host(split_shell_words(std::format("explain -- bsub {} ./a", flags))).status == 0, flags);
  }
  BOOST_TEST(is_rejected("-R 'rusage[mem=3TB]'"));
  std::filesystem::last_write_time(get_path("lshosts.txt"),
                                   std::filesystem::file_time_type::clock::now() - std::chrono::days(2));
  BOOST_TEST(!is_rejected("-R 'rusage[mem=3TB]'"));
}

BOOST_AUTO_TEST_CASE(audit_cancels_only_by_the_live_hosts) {
  start_cluster();
  write_file("long", "Job <9>, User <u>, Status <PEND>, Queue <normal>, Requested Resources <rusage[mem=3TB]>;\n");
  add_script("bin/bjobs", R"(if [ "$3" = -UF ]; then cat long; else echo 9 u; fi)");
  add_script("bin/bkill", "touch cancelled");
  const auto is_cancelled = [&] {
    static_cast<void>(run_on_host({"audit", "--cancel"}));
    return file_exists(get_path("cancelled"));
  };
  set_output("lshosts", saved_lshosts + added_host_row);
  BOOST_TEST(!is_cancelled());
  add_script("bin/lshosts", "exit 1");
  BOOST_TEST(!is_cancelled());
  set_output("lshosts", saved_lshosts);
  BOOST_TEST(is_cancelled());
}

BOOST_AUTO_TEST_CASE(down_host_keeps_its_last_known_size) {
  start_cluster();
  set_output("lshosts", std::string(saved_lshosts) + "cn3 X86_64 Gold 12.5 96 2T - Yes ()\n");
  set_output("bhosts", std::string(saved_bhosts) + "cn3 ok 96\n");
  run_sync();
  set_output("lshosts", saved_lshosts + down_host_row);
  set_output("bhosts", std::string(saved_bhosts) + "cn3 unavail 1\n");
  run_sync();
  BOOST_TEST(!is_rejected("-n 96 -R 'span[hosts=1] rusage[mem=1900G]'"));
  BOOST_TEST(is_rejected("-R 'rusage[mem=900TB]'"));
  BOOST_TEST(is_rejected("-n 97 -R 'span[hosts=1]'"));
}

BOOST_AUTO_TEST_CASE(check_names_a_host_that_was_never_seen_up) {
  write_file("lshosts.txt", saved_lshosts + down_host_row);
  BOOST_TEST(contains_text(run_on_host({"check"}).output, "the size of cn3 is not known, so rejection is off"));
}

BOOST_AUTO_TEST_CASE(queue_hosts_defaults_and_forwarding_come_from_bqueues) {
  start_cluster(format_queue("normal", "HOSTS:  rack/ old1+2", true) + format_queue("hugemem", "HOSTS:  big1") +
                format_queue("away", "HOSTS:  cn1\nSEND_JOBS_TO:  in@cluster2") +
                format_queue("unit", "HOSTS:  cn1 enclosure/"));
  set_output("bmgroup", "GROUP_NAME    HOSTS\nrack  cn1 cn2 ( admin )\n");
  run_sync();
  const std::string flags = " -R 'rusage[mem=500GB]'";
  BOOST_TEST(is_rejected(flags));
  BOOST_TEST(!is_rejected("-R 'rusage[mem=180GB]'"));
  for (const char* queue : {"-q hugemem", "-q away", "-q unit", "-q added"})
    BOOST_TEST(!is_rejected(queue + flags), queue);
  BOOST_TEST(!submit_job(flags, {"LSB_DEFAULTQUEUE=hugemem"}).is_rejected);
  BOOST_TEST(submit_job("-q normal" + flags, {"LSB_DEFAULTQUEUE=hugemem"}).is_rejected);
}

BOOST_AUTO_TEST_CASE(lowering_stays_within_the_limits_of_the_queue_and_the_profile) {
  start_cluster(format_queue("normal", "", true) + format_queue("ranged", "RESRSV_LIMIT:  [mem=9000,20000]") +
                format_queue("small", "RESRSV_LIMIT:  [mem=10000]") + format_queue("wide", " TASKLIMIT\n 4 8 16") +
                format_queue("narrow", " TASKLIMIT\n 4") + format_queue("limited", " MEMLIMIT\n 4 G"));
  set_output("bapp", "APPLICATION NAME: free\nSTATISTICS:\nAPPLICATION NAME: mpi\nSTATISTICS:\n TASKLIMIT\n 8 8 8\n");
  import_class("align", 8, 16000, 900);
  run_sync();
  const std::string flags = " -J align -n 8 -R 'span[hosts=1] rusage[mem=16000]'";
  BOOST_TEST(submit_job("-q ranged" + flags).changes.requirement == "span[hosts=1] rusage[mem=9000]");
  for (const char* queue : {"-q small", "-q narrow"})
    BOOST_TEST((submit_job(queue + flags).changes == lsf::JobOptions{}), queue);
  for (const char* option : {"", "-app free"}) BOOST_TEST(has_lowered_slots(option + flags), option);
  for (const char* option : {"-q wide", "-q limited", "-app mpi", "-app unknown"}) {
    const lsf::JobOptions changes = submit_job(option + flags).changes;
    BOOST_TEST((changes.min_tasks.empty() && !changes.requirement.empty()), option);
  }
}

BOOST_AUTO_TEST_CASE(slots_are_kept_if_lsf_multiplies_the_memory_limit_by_them) {
  import_class("assemble", 8, 4000, 25000);
  import_class("align", 8, 32000, 900);
  BOOST_TEST(has_lowered_slots("-J assemble -n 8 -R 'rusage[mem=4000] span[hosts=1]'"));
  BOOST_TEST(!has_lowered_slots("-J assemble -n 8 -M 4000 -R 'rusage[mem=4000] span[hosts=1]'"));
  const std::string flags = " -J align -n 8 -R 'rusage[mem=32000] span[hosts=1]'";
  BOOST_TEST(has_lowered_slots("-M 32000" + flags));
  BOOST_TEST(!has_lowered_slots("-M 4096000" + flags));  // 4000 MB for each slot, in KB
  configure(R"("limit_per_task": true,)");
  BOOST_TEST(!has_lowered_slots("-M 32000" + flags));
}

BOOST_AUTO_TEST_CASE(slots_are_kept_if_the_queue_may_reserve_memory_for_each_task) {
  configure("", "", "task");
  import_class("assemble", 8, 32000, 25000);
  const std::string flags = " -J assemble -n 8 -R 'span[hosts=1]'";
  BOOST_TEST(!has_lowered_slots(flags));
  start_cluster(format_queue("normal", "RES_REQ:  rusage[mem=4000]", true) + format_queue("plain", ""));
  run_sync();
  BOOST_TEST(!has_lowered_slots(flags));
  BOOST_TEST(has_lowered_slots("-q plain" + flags));
}

BOOST_AUTO_TEST_CASE(root_runs_commands_as_the_administrator,
                     *boost::unit_test::precondition([](boost::unit_test::test_unit_id) {
                       boost::test_tools::assertion_result result(::geteuid() == 0);
                       result.message() << "changing the user needs root";
                       return result;
                     })) {
  start_cluster();
  add_script("bin/bjobs", R"([ $(id -un) = daemon ] || { echo User permission denied >&2; exit 255; })");
  BOOST_TEST(contains_text(run_check(1), "set lsf.administrator"));
  configure(R"("administrator": "daemon",)");
  run_sync();
  BOOST_TEST(!run_on_host({"check"}).output.contains("permission denied"));
}

BOOST_AUTO_TEST_CASE(check_reports_a_key_that_its_user_cannot_read) {
  write_file("state/keys/nobody.key", "");
  BOOST_TEST(contains_text(run_check(1), "(nobody) are not readable by their owners"));
}

BOOST_AUTO_TEST_SUITE_END()
