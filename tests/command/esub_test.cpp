#include <fcntl.h>
#include <sys/stat.h>

#include <ctime>
#include <filesystem>
#include <format>

#include "formats/sqlite.hpp"
#include "os/file.hpp"
#include "support/lsf_cluster.hpp"
#include "training/publisher.hpp"

using namespace snugjob;
using namespace snugjob::testing;

const std::string eight_slots = "LSB_SUB_NUM_PROCESSORS=8\nLSB_SUB_MAX_NUM_PROCESSORS=8\n";
const std::string job_with_history = "LSB_SUB_JOB_NAME=\"align\"\nLSB_SUB_RLIMIT_RSS=32768\n" + eight_slots +
                                     "LSB_SUB_RES_REQ=\"select[mem>32GB] rusage[mem=32GB] span[hosts=1]\"\n";
const std::string unsatisfiable_job =
    "LSB_SUB_NUM_PROCESSORS=16\nLSB_SUB_MAX_NUM_PROCESSORS=16\nLSB_SUB_RES_REQ=\"span[hosts=1] rusage[mem=300GB]\"\n";

// Runs the esub binary as bsub does, with a model in which job "align" has 60 runs that used 2 GiB and one CPU.
struct EsubFixture {
  EsubFixture() {
    const Config config = load_config(
        directory.write_file("snugjob.json", make_lsf_config(megabytes_per_host, high_memory_and_high_cpu_types)));
    const JobIdentity identity{std::string(trim(capture_output({{"id", "-un"}}))), "align"};
    const Seconds now{std::time(nullptr)};
    StatsUpdater updater;
    for (int run = 60; run > 0; --run) {
      const double start = now.to_double() - run * 3600;
      updater.add_job({.identity = identity,
                       .submit_time = start,
                       .start_time = start,
                       .end_time = start + 600,
                       .requested_cpus = Cpus{8},
                       .requested_memory = gibibytes(32),
                       .mean_cpus = 1,
                       .peak_memory = MiB{2000 + run % 7}},
                      classify_job(identity, {}));
    }
    publish_model(config, load_or_create_secret(config), updater, {}, nullptr, now);
  }

  [[nodiscard]] Process make_process() const {
    return {
        .arguments = {get_build_path("bin/esub.snugjob"), "-r"},
        .environment = {"SNUGJOB_CONFIG=" + directory.get_path("snugjob.json"),
                        "SNUGJOB_LOG=" + directory.get_path("log"), "LSB_SUB_PARM_FILE=" + directory.get_path("parm"),
                        "LSB_SUB_MODIFY_FILE=" + directory.get_path("modify"),
                        "LSB_SUB_MODIFY_ENVFILE=" + directory.get_path("environment"), "LSB_SUB_ABORT_VALUE=83"},
        .timeout = Seconds{30}};
  }

  ProcessResult submit_job(const std::string& parameters, const std::vector<std::string>& environment = {}) {
    directory.write_file("parm", parameters);
    Process esub = make_process();
    esub.environment.insert(esub.environment.end(), environment.begin(), environment.end());
    return run_process(esub);
  }

  [[nodiscard]] std::string read_output_file(std::string_view name) const {
    return file_exists(directory.get_path(name)) ? read_file(directory.get_path(name)) : "";
  }

  static bool is_silent(const ProcessResult& result) {
    return result.status == 0 && result.output.empty() && result.errors.empty();
  }
  [[nodiscard]] bool is_accepted_unchanged(const ProcessResult& result) const {
    return is_silent(result) && read_output_file("modify").empty();
  }

  TestDirectory directory;
};

BOOST_FIXTURE_TEST_SUITE(esub, EsubFixture)

BOOST_AUTO_TEST_CASE(job_with_history_is_lowered_without_output_and_keeps_its_memory_limit) {
  BOOST_TEST(is_silent(submit_job(job_with_history)));
  const lsf::JobOptions changes = lsf::parse_parameter_file(read_output_file("modify"));
  const Stamp stamp = find_stamp(changes.description).value_or(Stamp{});
  const MiB granted = stamp.granted_memory.value_or(MiB{0});
  BOOST_TEST((granted > MiB{2006} && granted < gibibytes(16)));
  BOOST_TEST(contains_text(changes.requirement,
                           "rusage[mem=" + (granted.value % 1024 == 0 ? std::format("{}GB", granted.value / 1024)
                                                                      : std::format("{}MB", granted.value))));
  BOOST_TEST(!changes.requirement.contains("32GB"));
  BOOST_TEST((parse_integer(changes.max_tasks) < 8 && changes.min_tasks == changes.max_tasks));
  BOOST_TEST(changes.memory_limit + changes.name == "");
  BOOST_TEST(read_output_file("environment") ==
             "SNUGJOB_ASKED_RES_REQ=\"select[mem>32GB] rusage[mem=32GB] span[hosts=1]\"\nSNUGJOB_ASKED_SLOTS=\"8\"\n");
  BOOST_TEST(read_output_file("log") == "");
}

BOOST_AUTO_TEST_CASE(job_without_history_or_with_opt_out_is_unchanged) {
  BOOST_TEST(is_accepted_unchanged(submit_job(job_with_history + "LSB_SUB_JOB_NAME=\"other\"\n")));
  BOOST_TEST(is_accepted_unchanged(submit_job(job_with_history, {"SNUGJOB=off"})));
}

BOOST_AUTO_TEST_CASE(default_configuration_lowers_nothing) {
  directory.write_file("snugjob.json",
                       R"({"state_dir": "state", "lsf": {"unit_for_limits": "MB", "reserve": "host"}})");
  BOOST_TEST(is_accepted_unchanged(submit_job(job_with_history)));
}

BOOST_AUTO_TEST_CASE(unsatisfiable_job_is_rejected_with_the_abort_value) {
  const ProcessResult result = submit_job(unsatisfiable_job);
  BOOST_TEST(result.status == 83);
  BOOST_TEST(result.output + read_output_file("modify") == "");
  for (const char* fragment : {"300 GiB", "-n 8", "rusage[mem=256GB]"})
    BOOST_TEST(contains_text(result.errors, fragment));
  BOOST_TEST(is_accepted_unchanged(submit_job(unsatisfiable_job + eight_slots)));
}

BOOST_AUTO_TEST_CASE(explain_output_matches_the_esub_response) {
  const ProcessResult rejected =
      directory.run_snugjob({"explain", "--", "bsub"}, "#BSUB -n 16 -R 'span[hosts=1] rusage[mem=300GB]'\n./a\n");
  BOOST_TEST(rejected.status == 1);
  BOOST_TEST(contains_text(rejected.output, submit_job(unsatisfiable_job).errors));
  submit_job(job_with_history);
  const lsf::JobOptions changes = lsf::parse_parameter_file(read_output_file("modify"));
  const ProcessResult lowered = directory.run_snugjob(split_shell_words(
      "explain -- bsub -J align -M 32768 -n 8 -R 'select[mem>32GB] rusage[mem=32GB] span[hosts=1]' ./a"));
  BOOST_TEST(contains_text(lowered.output, std::format("-n {} -R '{}'", changes.min_tasks, changes.requirement)));
}

BOOST_AUTO_TEST_CASE(bmod_is_accepted_unchanged_unless_unsatisfiable) {
  const std::string bmod = "LSB_SUB_MODIFY=Y\nLSB_SUB_COMMAND_LINE=\"44\"\n";
  BOOST_TEST(is_accepted_unchanged(submit_job(bmod + job_with_history)));
  BOOST_TEST(submit_job(bmod + "LSB_SUB_RES_REQ=\"rusage[mem=900000]\"\n").status == 83);
  BOOST_TEST(is_accepted_unchanged(submit_job(bmod + "LSB_SUB_RLIMIT_RUN=600\nLSB_SUB_RES_REQ=SUB_RESET\n")));
}

BOOST_AUTO_TEST_CASE(second_run_in_the_same_chain_is_idempotent) {
  submit_job(job_with_history + "LSB_SUB_JOB_DESCRIPTION=\"mine\"\n");
  const std::string first = read_output_file("modify");
  BOOST_TEST(is_silent(run_process(make_process())));
  BOOST_TEST((!first.empty() && read_output_file("modify") == first));
}

BOOST_AUTO_TEST_CASE(stamped_job_is_not_lowered_again) {
  submit_job(job_with_history);
  const std::string changes = read_output_file("modify");
  std::filesystem::remove(directory.get_path("modify"));
  BOOST_TEST(is_accepted_unchanged(submit_job("LSB_SUB_JOB_NAME=\"align\"\n" + changes)));
}

BOOST_AUTO_TEST_CASE(modifications_by_a_previous_esub_are_preserved) {
  const std::string previous_content = "LSB_SUB_RES_REQ=\"select[approved] rusage[mem=32GB]\"";
  directory.write_file("modify", previous_content);
  submit_job(job_with_history);
  BOOST_TEST(
      read_output_file("modify").starts_with(previous_content + "\nLSB_SUB_RES_REQ=\"select[approved] rusage[mem="));
}

BOOST_AUTO_TEST_CASE(parameter_file_is_not_executed_and_options_are_not_read_from_the_environment) {
  const std::string marker_path = directory.get_path("mark");
  BOOST_TEST(is_accepted_unchanged(
      submit_job("LSB_SUB_JOB_NAME=\"$(touch " + marker_path + ")\"\n", {"LSB_SUB_RES_REQ=rusage[mem=9T]"})));
  BOOST_TEST(!file_exists(marker_path));
}

BOOST_AUTO_TEST_CASE(unreadable_model_is_logged_and_disables_lowering_but_not_rejection) {
  const std::string path = directory.get_path("state/model.sqlite");
  const std::string model_bytes = read_file(path);
  const auto check_model_error = [&](const char* expected_message) {
    std::filesystem::remove(directory.get_path("log"));
    BOOST_TEST(is_accepted_unchanged(submit_job(job_with_history)), expected_message);
    BOOST_TEST(submit_job(unsatisfiable_job).status == 83);
    BOOST_TEST(contains_text(read_output_file("log"), expected_message));
    BOOST_TEST(split_tokens(read_output_file("log"), "\n").size() == 1U);
  };
  Database(path, Database::Access::write).execute("PRAGMA user_version = 999");
  check_model_error("newer format");
  directory.write_file("state/model.sqlite", model_bytes.substr(0, model_bytes.size() / 2));
  check_model_error("corrupt");
  directory.write_file("state/model.sqlite",
                       model_bytes.substr(0, model_bytes.size() - 1) + static_cast<char>(model_bytes.back() ^ 1));
  check_model_error("corrupt");
  std::filesystem::remove(path);
  check_model_error("missing");
}

BOOST_AUTO_TEST_CASE(invalid_configuration_accepts_the_job_and_logs_the_line_number) {
  directory.write_file("snugjob.json", "{\n\"lsf\": {\"unit\": \"MB\"}}");
  BOOST_TEST(is_accepted_unchanged(submit_job(unsatisfiable_job)));
  BOOST_TEST(contains_text(read_output_file("log"), "snugjob.json:2: lsf.unit: unknown key"));
}

BOOST_AUTO_TEST_CASE(job_is_accepted_if_abort_value_or_parameter_file_is_missing) {
  BOOST_TEST(is_accepted_unchanged(run_process(make_process())));
  BOOST_TEST(is_accepted_unchanged(submit_job(unsatisfiable_job, {"LSB_SUB_ABORT_VALUE="})));
  BOOST_TEST(split_tokens(read_output_file("log"), "\n").size() == 2U);
}

BOOST_AUTO_TEST_CASE(partial_write_to_the_modify_file_is_rolled_back) {
  const std::string previous_content = "LSB_SUB_PROJECT_NAME=\"" + std::string(200, 'p') + "\"\n";
  directory.write_file("modify", previous_content);
  directory.write_file("parm", job_with_history);
  Process limited = make_process();
  limited.arguments.insert(limited.arguments.begin(), {"prlimit", "--fsize=280"});
  BOOST_TEST(is_silent(run_process(limited)));
  BOOST_TEST(read_output_file("modify") == previous_content);
  BOOST_TEST(contains_text(read_output_file("log"), "cannot write"));
}

BOOST_AUTO_TEST_CASE(job_is_accepted_after_a_crash_or_timeout) {
  BOOST_TEST_REQUIRE(::mkfifo(directory.get_path("parm").c_str(), 0600) == 0);
  Process crashing = make_process();
  crashing.arguments.insert(crashing.arguments.begin(), {"timeout", "--preserve-status", "--signal=SEGV", "1"});
  BOOST_TEST(is_accepted_unchanged(run_process(crashing)));
  BOOST_TEST(contains_text(read_output_file("log"), "crashed"));
  BOOST_TEST(is_accepted_unchanged(run_process(make_process())));
  BOOST_TEST(contains_text(read_output_file("log"), "timed out after 2000 ms"));
}

BOOST_AUTO_TEST_CASE(dump_mode_prints_the_parameter_file_and_the_changes) {
  const ProcessResult result = submit_job(job_with_history, {"SNUGJOB_DUMP=1"});
  BOOST_TEST(contains_text(result.errors, job_with_history));
  BOOST_TEST(contains_text(result.errors, read_output_file("modify")));
  BOOST_TEST(result.output == "");
}

BOOST_AUTO_TEST_SUITE_END()
