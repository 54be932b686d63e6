#include <algorithm>
#include <format>
#include <random>

#include "support/lsf_cluster.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

const std::string mixed_types = R"(
  {"name": "std", "cpus": 32, "memory": "128GiB", "scratch": "100GiB", "count": 4, "features": ["rhel9"]},
  {"name": "card", "cpus": 16, "memory": "512GiB", "scratch": "1TiB", "count": 1, "gpus": 4, "features": ["bigmem"]})";

// Returns `options` with the flags in `suggestion` applied.
lsf::JobOptions apply_suggestion(lsf::JobOptions options, const std::string& suggestion) {
  const lsf::JobOptions suggested =
      parse_bsub_options("bsub " + suggestion.substr(0, suggestion.find("without ")) + " ./a");
  for (const lsf::OptionName& option : lsf::option_names) {
    if (!(suggested.*option.field).empty()) options.*option.field = suggested.*option.field;
    if (!option.flag.empty() && suggestion.contains("without " + std::string(option.flag)))
      (options.*option.field).clear();
  }
  return options;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(lsf_fit)

BOOST_AUTO_TEST_CASE(megabyte_amount_on_a_gigabyte_site_is_rejected_and_a_suffix_is_suggested) {
  const std::string hosts = R"({"name": "host", "cpus": 32, "memory": "256GiB"})";
  const std::string flags = "-R 'select[mem>3000] rusage[mem=3000]'";
  const SubmissionResult result = LsfCluster(R"("unit_for_limits": "GB")", hosts).submit_job(flags);
  BOOST_TEST(result.decision.rejected);
  for (const char* fragment : {"3000 GiB", "256 GiB", "rusage[mem=3000MB]"})
    BOOST_TEST(contains_text(result.message, fragment));
  BOOST_TEST(!LsfCluster(megabytes_per_host, hosts).is_rejected(flags));
}

BOOST_AUTO_TEST_CASE(size_with_a_suffix_is_independent_of_unit_for_limits) {
  for (const char* unit :
       {R"("unit_for_limits": "KB")", R"("unit_for_limits": "MB")", R"("unit_for_limits": "GB")", ""}) {
    const SubmissionResult result = LsfCluster(unit).submit_job("-M 200MB -R 'select[mem>=200MB] rusage[mem=200MB]'");
    BOOST_TEST(result.decision.memory.requested == MiB{200});
  }
}

BOOST_AUTO_TEST_CASE(number_in_an_unknown_unit_is_neither_rejected_nor_lowered) {
  const LsfCluster cluster(R"("reserve": "host")");
  for (const char* text : {"rusage[mem=9000000]", "select[mem>9000000]", "select[maxmem>9000000 || mem>9000000]"}) {
    const SubmissionResult result = cluster.submit_job(std::format("-R '{}'", text));
    BOOST_TEST(!result.decision.rejected, text);
    BOOST_TEST(result.flags == "");
  }
}

BOOST_AUTO_TEST_CASE(job_that_fits_no_single_type_gets_a_memory_and_a_slot_suggestion) {
  const LsfCluster cluster(R"("unit_for_limits": "MB", "reserve": "job")");
  const SubmissionResult result = cluster.submit_job("-n 16 -R 'span[hosts=1] rusage[mem=300GB]'");
  BOOST_TEST(result.suggestions == (std::vector<std::string>{"-R 'span[hosts=1] rusage[mem=256GB]'", "-n 8"}),
             boost::test_tools::per_element());
  BOOST_TEST(!cluster.is_rejected("-n 8 -R 'span[hosts=1] rusage[mem=300GB]'"));
}

BOOST_AUTO_TEST_CASE(reservation_scope_comes_from_the_site_setting_or_the_rusage_method) {
  const std::string hosts = R"({"name": "host", "cpus": 16, "memory": "64GiB"})";
  const std::string flags = "-n 8 -R 'span[hosts=1] rusage[mem=10GB]'";
  BOOST_TEST(!LsfCluster(R"("reserve": "job")", hosts).is_rejected(flags));
  BOOST_TEST(!LsfCluster("", hosts).is_rejected(flags));
  BOOST_TEST(LsfCluster("", hosts).is_rejected("-n 8 -R 'span[hosts=1] rusage[mem=10GB/task]'"));
  const SubmissionResult result = LsfCluster(megabytes_per_task, hosts).submit_job(flags);
  for (const char* fragment : {"64 GiB", "rusage[mem=10GB/host]", "rusage[mem=8GB]", "-n 6"})
    BOOST_TEST(contains_text(result.message, fragment));
}

BOOST_AUTO_TEST_CASE(ptile_job_gets_a_suggestion_of_the_max_slots_or_max_ptile_that_fits) {
  const LsfCluster cluster(megabytes_per_host, mixed_types);
  BOOST_TEST(std::ranges::contains(cluster.submit_job("-n 999 -R 'span[ptile=16]'").suggestions, "-n 80"));
  BOOST_TEST(std::ranges::contains(cluster.submit_job("-n 64 -R 'span[ptile=64]'").suggestions, "-R 'span[ptile=32]'"));
}

BOOST_AUTO_TEST_CASE(unsatisfiable_requests_are_rejected) {
  const LsfCluster cluster(megabytes_per_host, mixed_types);
  for (const char* flags : {"-R 'rusage[mem=900000]'",
                            "-R 'select[mem>900000]'",
                            "-R 'select[maxmem>900000]'",
                            "-R 'select[4000>mem] rusage[mem=4000]'",
                            "-w 'done(1)' -ti -R 'rusage[mem=9TB]'",
                            "-data /in -datachk -R 'rusage[mem=9TB]'",
                            "-R 'select[ncpus>=512]'",
                            "-R 'rusage[tmp=90000000]'",
                            "-n 145",
                            "-n 12 -R 'span[ptile=2]'",
                            "-n 33,64 -R 'span [ hosts = 1 ]'",
                            "-R 'rhel9 && bigmem'",
                            "-R 'select[(rhel9)&&(mem>200G)]span[hosts=1]'",
                            "-R 'select[!(maxmem<2T)]'",
                            "-R 'select[2*ncpus > 100 || 1T < mem]'",
                            "-gpu num=5",
                            "-n 3 -R 'span[hosts=1]' -gpu num=2/task",
                            "-R 'rusage[ngpus_physical=8]'",
                            "-n 8 -R 'affinity[core(8)] span[hosts=1]'",
                            "-R 'rusage[mem=1T:a=1||mem=2T]'",
                            "-R 'rusage[mem=(2T 1G):duration=(10)]'",
                            "-R '1*{rusage[mem=1G]} + 4*{rusage[mem=1T]}'",
                            "-R '{rusage[mem=1T]} || {select[rhel9] rusage[mem=200G]}@10'",
                            "-n 4 -R 'rusage[mem=2T/job]'"}) {
    BOOST_TEST(cluster.is_rejected(flags), flags);
  }
}

BOOST_AUTO_TEST_CASE(possibly_satisfiable_requests_are_accepted) {
  const LsfCluster cluster(megabytes_per_host, mixed_types);
  for (const char* flags : {"-M 900GB",
                            "-n 144",
                            "-n 2,999",
                            "-n 10 -R 'span[ptile=2]'",
                            "-n 64 -R \"span[ptile='!',X:999]\"",
                            "-R 'select[licence>5 && nosuch]'",
                            "-R 'select[!rhel9]'",
                            "-R 'select[mem>1T || bigmem]'",
                            "-R 'select[mem<1T]'",
                            "-R 'select[4001>mem] rusage[mem=4000]'",
                            "-n 4 -R 'select[mem<2000] rusage[mem=4000/job]'",
                            "-R 'select[rhel9 && bigmem, type==any]'",
                            "-R 'select[defined(x) && ut<0.5 && -rhel9]'",
                            "-m 'group others'",
                            "-R \"select[hname!='a]b']\"",
                            "-gpu num=4:gmodel=V100:gmem=9T",
                            "-R 'rusage[mem=1T||mem=1G]'",
                            "-R 'rusage[mem=1T||swp=1]'",
                            "-R '{rusage[mem=1T]} || {rusage[mem=1G]}'",
                            "-n 4 -R 'rusage[mem=700G/job]'",
                            "-R 'rusage[mem=1T] || rusage[mem=1G]'",
                            "-R 'rusage[mem=1T'",
                            "-R 'rusage[mem=lots]'",
                            "-x -n 4 -R 'rusage[mem=100G/task] span[hosts=1]'"}) {
    BOOST_TEST(!cluster.is_rejected(flags), flags);
  }
}

BOOST_AUTO_TEST_CASE(requirement_over_the_depth_or_length_limit_is_accepted) {
  const LsfCluster cluster;
  for (const std::string& text : {std::string(20000, '(') + "ncpus>999" + std::string(20000, ')'),
                                  std::string(20000, '!') + "0", "rusage[mem=9T]" + std::string(70000, ' ')}) {
    BOOST_TEST(!cluster.decide_job({.requirement = text}).decision.rejected);
  }
}

BOOST_AUTO_TEST_CASE(every_rejection_has_suggestions_and_each_one_fits) {
  std::mt19937 random(7);
  const auto pick_random = [&](const std::vector<std::string>& choices) { return choices[random() % choices.size()]; };
  int rejected_count = 0;
  for (const std::string& lsf_json :
       {megabytes_per_host, megabytes_per_task, std::string(R"("unit_for_limits": "GB", "reserve": "job")")}) {
    const LsfCluster cluster(lsf_json, mixed_types);
    for (int iteration = 0; iteration < 150; ++iteration) {
      std::string line = "bsub " + pick_random({"", "-n 4", "-n 24", "-n 48,96", "-n 999"});
      line += " " + pick_random({"", "", "-x", "-gpu num=2", "-gpu num=9:mode=shared", "-gpu num=1/task"});
      line += " -R '" + pick_random({"", "rusage[mem=100]", "rusage[mem=9000:tmp=300000]", "rusage[mem=200GB]",
                                     "rusage[mem=3T/host]"});
      line += " " + pick_random({"", "span[hosts=1]", "span[ptile=4]", "span[ptile=40]", "affinity[core(40)]"});
      line +=
          " " +
          pick_random({"", "select[mem>600G]", "select[rhel9&&maxmem>200G]", "select[ncpus>=64]", "select[tmp>2T]"}) +
          "' ./a";
      const SubmissionResult result = cluster.decide_job(parse_bsub_options(line));
      if (!result.decision.rejected) continue;
      ++rejected_count;
      BOOST_TEST(!result.suggestions.empty(), line << '\n' << lsf_json << '\n' << result.message);
      for (const std::string& suggestion : result.suggestions) {
        BOOST_TEST(cluster.decide_job(apply_suggestion(parse_bsub_options(line), suggestion)).decision.fit == Fit::fits,
                   line << " with " << suggestion);
      }
    }
  }
  BOOST_TEST(rejected_count > 200);
}

BOOST_AUTO_TEST_SUITE_END()
