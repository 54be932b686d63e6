// Parsing of sbatch, srun and salloc command lines and #SBATCH directives.
#include "slurm/sbatch/job_description.hpp"
#include "slurm/values.hpp"
#include "support/slurm_cluster.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(submission)

Job parse_single_job(const std::string& line) { return SlurmFixture("").parse_command(line).components.at(0); }

BOOST_AUTO_TEST_CASE(all_getopt_option_forms_are_parsed) {
  for (const char* line : {"sbatch -c4 -pa,b --mem=2G", "sbatch -Hc 4 --part a,b --mem 2048",
                           "/usr/bin/srun --cpus-per-task=4 -p a,b --mem=2gb x -c9"}) {
    const Request request = parse_single_job(line).request;
    BOOST_TEST(request.cpus_per_task == Cpus{4}, line);
    BOOST_TEST(join(request.partitions, " ") == "a b", line);
    BOOST_TEST(request.memory.value().amount == gibibytes(2), line);
  }
}

BOOST_AUTO_TEST_CASE(precedence_is_command_line_then_environment_then_script) {
  SlurmFixture fixture("");
  fixture.script =
      "#!/bin/sh\r\n#SBATCH -J 'two words' --mem-per-cpu=1G # why\r\n\r\n#SBATCH -p a -t 5\r\necho\r\n#SBATCH -c9\r\n";
  fixture.environment = {"SBATCH_PARTITION=b", "SBATCH_TIMELIMIT=6", "SNUGJOB_CLASS=mine"};
  const Job job = fixture.parse_command("sbatch -t 7 --mem=3G job.sh").components.at(0);
  BOOST_TEST(job.identity.name == "two words");
  BOOST_TEST(job.identity.hints.job_class == "mine");
  BOOST_TEST(job.request.partitions.at(0) == "b");
  BOOST_TEST(job.request.time == minutes(7));
  BOOST_TEST((job.request.memory == MemoryRequest{gibibytes(3), Per::node}));
  BOOST_TEST(!job.request.cpus_per_task);
  BOOST_TEST(fixture.parse_command("sbatch --export=NONE job.sh").components.at(0).identity.hints.job_class == "");
}

BOOST_AUTO_TEST_CASE(heterogeneous_job_is_split_into_components) {
  SlurmFixture fixture("");
  fixture.script = "#SBATCH -c2\n#SBATCH hetjob\n#SBATCH -c3\n";
  const auto components = fixture.parse_command("sbatch --mem=1 : --mem=2 job.sh").components;
  BOOST_REQUIRE(components.size() == 2U);
  BOOST_TEST(components[1].heterogeneous);
  BOOST_TEST(components[1].request.cpus_per_task == Cpus{3});
  BOOST_TEST(components[1].request.memory.value().amount == MiB{2});
}

BOOST_AUTO_TEST_CASE(invalid_sbatch_options_are_errors) {
  const std::map<std::string, std::string> expected_errors{{"--mem=1.5G", "--mem=1.5G: expected"},
                                                           {"-c", "needs a value"},
                                                           {"--mem=1 --mem-per-cpu=1", "mutually exclusive"},
                                                           {"--nt=2", "is ambiguous"},
                                                           {"-t soon", "--time=soon"},
                                                           {"-N3-2", "--nodes=3-2"}};
  for (const auto& [options, expected_error] : expected_errors)
    BOOST_TEST(contains_text(capture_error_message([&line = options] { parse_single_job("sbatch " + line); }),
                             expected_error));
  BOOST_TEST(
      contains_text(SlurmFixture("").parse_command("sbatch --from-spank=1 job.sh").warnings.at(0), "--from-spank"));
}

BOOST_AUTO_TEST_CASE(options_of_recent_releases_take_their_values) {
  for (const std::string option : {"--max-pids 100", "--kv {}", "--layout a=b", "--runtime oci", "--user bob"}) {
    const Request request = parse_single_job("sbatch " + option + " --mem=9000").request;
    BOOST_TEST((request.memory == MemoryRequest{MiB{9000}, Per::node} && !request.partially_parsed), option);
  }
}

BOOST_AUTO_TEST_CASE(unknown_option_makes_the_fit_unknown) {
  SlurmFixture fixture("NodeName=a RealMemory=100\nPartitionName=p Nodes=a Default=YES");
  BOOST_TEST(fixture.check_fit("--mem=50") == Fit::fits);
  BOOST_TEST(fixture.check_fit("--future 100 --mem=9000") == Fit::unknown);
  BOOST_TEST(fixture.check_fit("--mem=50 --future=100") == Fit::unknown);
  fixture.script = "#SBATCH --future 100\n#SBATCH --mem=9000\n";
  BOOST_TEST(fixture.parse_command("sbatch job.sh").components.at(0).request.partially_parsed);
}

BOOST_AUTO_TEST_CASE(variables_set_options_and_flags) {
  SlurmFixture fixture("");
  fixture.environment = {"SBATCH_TRES_PER_TASK=cpu=3", "SBATCH_EXCLUSIVE=exclusive", "SBATCH_REQUEUE=1",
                         "SBATCH_NO_REQUEUE=yes", "SBATCH_OVERCOMMIT=0"};
  const Job job = fixture.parse_command("sbatch --wrap=true").components.at(0);
  BOOST_TEST(job.request.cpus_per_task == Cpus{3});
  BOOST_TEST(job.request.exclusive);
  BOOST_TEST(job.requeue.value());
  BOOST_TEST(job.rewritable);
}

BOOST_AUTO_TEST_CASE(time_limits_and_array_sizes_match_slurm) {
  const std::map<std::string, std::int64_t> expected_minutes{{"90", 90},    {"1:01", 2},      {"1:30:30", 91},
                                                             {"1-2", 1560}, {"1-0:05", 1445}, {"2-0:0:1", 2881}};
  for (const auto& [text, count] : expected_minutes) BOOST_TEST(slurm::parse_time_limit(text) == minutes(count), text);
  BOOST_TEST(slurm::count_array_tasks("1-10:3,20,30-31%2") == 7);
}

BOOST_AUTO_TEST_CASE(gres_syntax_of_every_release_is_parsed) {
  for (const char* text : {"gres:gpu:t4:2", "gres/gpu:t4:2", "cpu=4,gres/gpu:t4=2", "gpu:t4:2(S:0,1)"}) {
    BOOST_TEST((slurm::parse_gres_list(text) == std::vector<Gres>{{"gpu", "t4", 2}}), text);
  }
}

BOOST_AUTO_TEST_CASE(script_with_cr_line_endings_or_over_a_limit_is_an_error) {
  const auto capture_script_error = [](const std::string& script) {
    return capture_error_message(
        [&] { slurm::parse_submission({"sbatch", "job.sh"}, {}, make_file_reader({{"job.sh", script}})); });
  };
  BOOST_TEST(contains_text(capture_script_error("#!/bin/sh\r#SBATCH -c 4\rrun\r"), "job.sh:1: lines end in a bare CR"));
  BOOST_TEST(contains_text(capture_script_error(repeat_text("#SBATCH hetjob\n", 128)), "more than 128 components"));
  BOOST_TEST(contains_text(capture_script_error("#SBATCH" + repeat_text(" -O", 100001)), "more than 100000 tokens"));
}

BOOST_AUTO_TEST_CASE(lists_over_the_length_limit_are_not_evaluated) {
  const SlurmFixture fixture("NodeName=a RealMemory=100\nPartitionName=p Nodes=a Default=YES");
  BOOST_TEST(fixture.check_fit("-C x" + repeat_text("|x", 255)) == Fit::never);
  BOOST_TEST(fixture.check_fit("-C x" + repeat_text("|x", 256)) == Fit::fits);
  BOOST_TEST(fixture.check_fit("--gres=" + repeat_text("x,", 16)) == Fit::never);
  BOOST_TEST(fixture.check_fit("--gres=" + repeat_text("x,", 17)) == Fit::unknown);
  BOOST_TEST(fixture.parse_command("sbatch -p p,q,p").components.at(0).request.partitions.size() == 2U);
}

BOOST_AUTO_TEST_SUITE_END()
