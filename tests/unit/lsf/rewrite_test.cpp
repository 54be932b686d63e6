#include "lsf/rewrite.hpp"
#include <format>
#include "os/file.hpp"
#include "support/lsf_cluster.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(lsf_rewrite)

BOOST_AUTO_TEST_CASE(rusage_and_select_are_lowered_together_and_other_bytes_are_preserved) {
  BOOST_TEST(LsfCluster().get_lowered_flags("-M 8000 -R 'select[ (a||b)&& mem > 8000 && maxmem>9000 ]order[-mem]  "
                                            "rusage[lic_mem=1:duration=5, mem=8000]'") ==
             "-R 'select[ (a||b)&& mem > 2000 && maxmem>9000 ]order[-mem]  rusage[lic_mem=1:duration=5, mem=2000]'");
}

BOOST_AUTO_TEST_CASE(smaller_threshold_and_upper_bound_in_select_are_preserved) {
  BOOST_TEST(LsfCluster().get_lowered_flags("-R 'select[mem>100 && mem<9000] rusage[mem=8000]'") ==
             "-R 'select[mem>100 && mem<9000] rusage[mem=2000]'");
}

BOOST_AUTO_TEST_CASE(lowered_amount_keeps_its_unit_and_is_rounded_up) {
  BOOST_TEST(LsfCluster(R"("unit_for_limits": "GB")").get_lowered_flags("-R 'rusage[mem=3.9]'") ==
             "-R 'rusage[mem=0.98]'");
  BOOST_TEST(LsfCluster(R"("unit_for_limits": "KB")").get_lowered_flags("-R 'rusage[mem=4096000]'") ==
             "-R 'rusage[mem=1024000]'");
  BOOST_TEST(LsfCluster("").get_lowered_flags("-R 'rusage[mem=6G]'") == "-R 'rusage[mem=1536MB]'");
}

BOOST_AUTO_TEST_CASE(round_amount_is_written_without_an_exponent) {
  const LsfCluster cluster(megabytes_per_host, R"({"name": "node", "cpus": 64, "memory": "1024GiB", "count": 1})");
  BOOST_TEST(cluster.get_lowered_flags("-R 'rusage[mem=400000]'") == "-R 'rusage[mem=100000]'");
}

BOOST_AUTO_TEST_CASE(select_threshold_stays_total_or_per_task_under_per_task_reservation) {
  const LsfCluster cluster(megabytes_per_task);
  BOOST_TEST(cluster.get_lowered_flags("-n 8 -M 4000 -R 'span[hosts=1] select[mem>=32000] rusage[mem=4000]'") ==
             "-R 'span[hosts=1] select[mem>=8000] rusage[mem=1000]'");
  BOOST_TEST(cluster.get_lowered_flags("-n 8 -R 'select[mem>4000] rusage[mem=4000]'") ==
             "-R 'select[mem>1000] rusage[mem=1000]'");
}

BOOST_AUTO_TEST_CASE(lowering_slots_raises_per_task_memory_to_cover_the_predicted_total) {
  BOOST_TEST(LsfCluster(megabytes_per_task).get_lowered_flags("-n 16 -R 'span[hosts=1] rusage[mem=1000]'") ==
             "-n 2 -R 'span[hosts=1] rusage[mem=2000]'");
}

BOOST_AUTO_TEST_CASE(slots_are_lowered_only_if_nothing_else_depends_on_the_slot_count) {
  const LsfCluster cluster;
  BOOST_TEST(cluster.get_lowered_flags("-n 8 -R 'span[hosts=1]'") == "-n 2");
  for (const char* flags :
       {"-n 8", "-n 8 -R 'span[ptile=8]'", "-n 4,8 -R 'span[hosts=1]'", "-n 8 -R 'span[hosts=1]' mpirun",
        "-n 8 -R 'span[hosts=1]' -a openmpi", "-n 8 -R 'span[hosts=1]' -M 1000",
        "-n 8 -R 'span[hosts=1] rusage[lic=1]'", "-n 8 -R 'span[hosts=1] affinity[core(1)]'"}) {
    BOOST_TEST(cluster.get_lowered_flags(flags) == "", flags);
  }
}

BOOST_AUTO_TEST_CASE(ambiguous_or_exempt_memory_request_is_not_lowered) {
  for (const char* flags :
       {"-R 'rusage[mem=8000||mem=4000:swp=1]'", "-R 'rusage[mem=(8000 100):duration=(5)]'",
        "-R 'rusage[mem=8000]' -R 'rusage[mem=4000]'", "-R 'select[type==\"x\"] rusage[mem=8000]'",
        "-n 2,8 -R 'rusage[mem=8000/task]'", "-x -R 'rusage[mem=8000]'", "-Is -R 'rusage[mem=8000]'"}) {
    BOOST_TEST(LsfCluster().get_lowered_flags(flags) == "", flags);
  }
  BOOST_TEST(LsfCluster(R"("unit_for_limits": "MB")").get_lowered_flags("-n 4 -R 'rusage[mem=8000]'") == "");
}

BOOST_AUTO_TEST_CASE(workers_of_wr_and_clustermq_are_pilots) {
  const auto get_reason = [](const std::string& name) {
    return LsfCluster().submit_job("-R 'rusage[mem=8000]' -J '" + name + "'").decision.memory.reason;
  };
  for (const char* name : {"wrp_0cc175b9c0f1b6a831c399e269772661_aB3dE6g8[1-20]", "cmq7312[1-50]"})
    BOOST_TEST(get_reason(name) == Reason::pilot, name);
  for (const char* name : {"wrp_align", "cmq_align"}) BOOST_TEST(get_reason(name) == Reason::lowered, name);
}

BOOST_AUTO_TEST_CASE(reservation_is_not_lowered_below_the_queue_minimum) {
  const LsfCluster cluster(megabytes_per_host + R"(, "queues": {"big": {"least_memory": 6000}})");
  BOOST_TEST(cluster.get_lowered_flags("-q big -R 'rusage[mem=8000]'") == "-R 'rusage[mem=6000]'");
}

BOOST_AUTO_TEST_CASE(stamp_is_written_only_to_an_empty_description) {
  const auto get_description = [](const std::string& flags, lsf::StampMode stamp_mode) {
    const lsf::JobOptions options = parse_bsub_options("bsub " + flags + " ./a");
    return lsf::apply_decision(options, {.unit_mib = 1, .stamp_mode = stamp_mode},
                               LsfCluster().decide_job(options).decision)
        .description;
  };
  const auto stamp = find_stamp(get_description("-R 'rusage[mem=8000]'", lsf::StampMode::lowered));
  BOOST_TEST((stamp && stamp->requested_memory == MemoryRequest{MiB{8000}} && stamp->granted_memory == MiB{2000}));
  BOOST_TEST(get_description("-Jd mine -R 'rusage[mem=8000]'", lsf::StampMode::all) == "mine");
  BOOST_TEST(get_description("-R 'rusage[mem=8000]'", lsf::StampMode::none) == "");
  BOOST_TEST(get_description("-R 'rusage[mem=100]'", lsf::StampMode::lowered) == "");
  BOOST_TEST(find_stamp(get_description("-R 'rusage[mem=100]'", lsf::StampMode::all)).has_value());
}

BOOST_AUTO_TEST_CASE(command_lines_of_real_clients_produce_the_expected_decisions) {
  const LsfCluster cluster(megabytes_per_host,
                           R"({"name": "node", "cpus": 64, "memory": "256GiB", "count": 8, "gpus": 4})");
  const std::vector<std::string> expected =
      split_tokens(read_file(get_source_path("tests/data/lsf/bsub-answers.tsv")), "\n");
  std::vector<std::string> actual{expected.at(0)};
  for (const std::string& row : split_tokens(read_file(get_source_path("tests/data/lsf/bsub-lines.tsv")), "\n")) {
    if (row.starts_with('#')) continue;
    const auto [client, line] = split_once(row, '\t');
    const SubmissionResult result =
        cluster.decide_job(parse_bsub_options(std::string(line.substr(0, line.find(" < job.sh")))));
    const std::string flags = result.flags + join(result.suggestions, " or ");
    actual.push_back(
        std::format("{}\t{}\t{}", client, to_string(result.decision.memory.reason), flags.empty() ? "-" : flags));
  }
  BOOST_TEST(actual == expected, boost::test_tools::per_element());
}

BOOST_AUTO_TEST_SUITE_END()
