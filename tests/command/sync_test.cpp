// The CLI against fake Slurm commands: `sync --watch`, escaping of user text, and file permissions.
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <format>
#include <set>

#include "core/annotations/stamp.hpp"
#include "core/annotations/usage_report.hpp"
#include "formats/json.hpp"
#include "os/file.hpp"
#include "os/user.hpp"
#include "support/checks.hpp"
#include "support/fake_slurm.hpp"

using namespace snugjob;
using namespace snugjob::testing;

struct SyncCommandFixture : FakeSlurm {
  SyncCommandFixture() {
    write_file("snugjob.json", R"({"state_dir": "state", "sync": {"interval_seconds": 1},
                              "instance_types": [{"name": "small", "cpus": 8, "memory": "32GiB"}]})");
  }
};

BOOST_FIXTURE_TEST_SUITE(sync_command, SyncCommandFixture)

BOOST_AUTO_TEST_CASE(watch_mode_logs_each_error_once_and_recovers) {
  write_file("sacct.txt", make_synthetic_sacct(0, 3));
  write_file("later.txt", make_synthetic_sacct(0, 5));
  // Each cycle runs squeue once. In cycles 2 and 3, the configuration is invalid and the controller is down.
  write_file("bin/squeue", R"(#!/bin/sh
    cd "${0%/*}/.." && echo >> cycles
    case $(wc -l < cycles) in
      1) cp snugjob.json valid.json; echo '{"state_dir": 7}' > snugjob.json;;
      2) echo 'no controller' >&2; exit 1;;
      3) cp valid.json snugjob.json; cp later.txt sacct.txt; echo 'no controller' >&2; exit 1;;
      5) kill $PPID;;
    esac)");
  const ProcessResult result = run_process(make_command({"sync", "--watch"}));
  BOOST_TEST(result.status == 128 + SIGTERM);
  BOOST_TEST(result.output ==
             "trained on 3 jobs; pending jobs: 0 lowered, 0 raised\n"
             "trained on 2 jobs; pending jobs: 0 lowered, 0 raised\n");
  const std::vector<std::string> warnings = split_tokens(result.errors, "\n");
  BOOST_TEST_REQUIRE(warnings.size() == 2U, result.errors);
  BOOST_TEST(contains_text(warnings[0], "state_dir"));
  BOOST_TEST(contains_text(warnings[1], "no controller"));
}

BOOST_AUTO_TEST_CASE(only_jobs_that_scontrol_updated_count_as_resized) {
  // Without a history, the three lowered jobs are raised to their request in one batch.
  const Stamp stamp{.requested_memory = MemoryRequest{MiB{900}}, .granted_memory = MiB{300}, .resizable = true};
  std::string queue;
  for (const char* id : {"7", "8", "78"}) {
    const FinishedJob job{.id = id, .identity = {"alice", "align"}, .requested_memory = stamp.granted_memory};
    queue += format_queue_row(make_pending_row(job, set_stamp("", stamp)));
  }
  write_file("queue.txt", queue);
  const auto check_sync = [&](std::string_view failing_key, std::string_view message, int expected_raised_count,
                              std::size_t expected_warning_count) {
    write_file("bin/scontrol",
               std::format("#!/bin/sh\ncase $* in *{}*) printf '{}' >&2; exit 1;; esac\n", failing_key, message));
    const JsonDocument result("sync", capture_output(make_command({"sync", "--json"})));
    BOOST_TEST(result.get_root().at("raised").get_integer(0) == expected_raised_count, failing_key << ": " << message);
    BOOST_TEST(result.get_root().at("warnings").get_items().size() == expected_warning_count, message);
  };
  check_sync("NoSuchKey", "", 3, 0);
  for (const char* key : {"AdminComment", "MinMemoryNode"}) {
    check_sync(key, "Access/permission denied for job 8", 2, 1);
    check_sync(key, "Job is no longer pending execution for job 7", 2, 0);
    check_sync(key, R"(7_1: No error\n8_2: Job has already finished)", 2, 0);
    check_sync(key, "scontrol: error: Unable to contact slurm controller", 0, 1);
    check_sync(key, "", 0, 1);
  }
}

BOOST_AUTO_TEST_CASE(lending_failure_is_explained_after_admin_comment_is_overwritten) {
  FinishedJob job = make_synthetic_job(6);
  job.identity.user = get_current_user_name();
  const LendingFailure failure{.node = "node3", .reserved = MiB{200}, .peak = MiB{450}, .requeued = true};
  write_file("queue.txt", format_queue_row(make_pending_row(job, set_usage_report("", {.lending_failure = failure}))));
  for (int cycle = 0; cycle < 2; ++cycle) capture_output(make_command({"sync"}));
  BOOST_TEST(std::ranges::count(read_file(get_path(std::format("state/record/users/{}.setbacks", ::getuid()))), '\n') ==
             1);

  write_file("queue.txt", format_queue_row(make_pending_row(job, "JS1:H4sIAAAA")));
  BOOST_TEST(contains_text(capture_output(make_command({"explain", "7"})), to_string(failure)));
  job.id = "70";
  write_file("queue.txt", format_queue_row(make_pending_row(job)));
  BOOST_TEST(!capture_output(make_command({"explain", "70"})).contains("node3"));
}

BOOST_AUTO_TEST_CASE(special_characters_in_any_field_are_escaped_in_every_output) {
  const std::string special_text = "=x\033[2J\u009B\rforged\nforged <script>'\"$(id)\xFF";
  const std::string quoted = "\"=x\033[2J\u009B\rforged\nforged <script>'\"\"$(id)\xFF\"";
  std::string trace = "job_id,submit_s,start_s,end_s,user,account,name,req_cpus,req_mem_mib,peak_mem_mib,state\n";
  for (int job = 0; job < 30; ++job)
    trace += std::format("{0},{1},{1},{2},{0},{0},{0},4,8000,900,completed\n", quoted, job * 100, job * 100 + 60);
  const std::string file = write_file("trace.csv", trace);
  QueueRow row = make_pending_row({.id = "7", .requested_memory = gibibytes(64)});
  for (const char* field : {"UserName", "Name", "Comment", "Account", "QOS", "Reason", "admin_comment"})
    row[field] = special_text;
  std::string queue = format_queue_row(row);
  for (const char* field : {"Feature", "Partition", "ReqNodes", "tres-per-node"}) {
    QueueRow other = row;
    other[field] = special_text;
    queue += format_queue_row(other);
  }
  write_file("queue.txt", queue);

  const std::vector<std::vector<std::string>> command_lines{
      {"import", file},
      {"sync"},
      {"report", "--html", get_path("report.html")},
      {"replay", file, "--html", get_path("replay.html"), "--decisions", get_path("decisions.csv")},
      {"audit"},
      {"plan"},
      {"explain", "7"},
      {"explain", "--user", special_text, "--", "sbatch", "-J", special_text, "--comment", special_text, "--mem=1G",
       "--wrap=true"},
      {"explain", "--", "sbatch", "-p", special_text, "-C", special_text, "--mem=1T", "--wrap=true"},
      {"explain", "--", "bsub", "-J", special_text, "-q", special_text, "-R", special_text, "-n", "99", "true"}};
  const auto expect_escaped = [](const std::string& text) {
    for (const char* raw_sequence : {"\033", "\u009B", "\r", "\nforged"})
      BOOST_TEST(!text.contains(raw_sequence), text);
  };
  for (std::vector<std::string> command_line : command_lines) {
    const ProcessResult result = run_process(make_command(command_line));
    BOOST_TEST(result.status < 2, result.errors);
    expect_escaped(result.output + result.errors);
    command_line.insert(command_line.begin() + 1, "--json");
    const std::string json = run_process(make_command(command_line)).output;
    expect_escaped(json);
    BOOST_CHECK_NO_THROW(JsonDocument(command_line.front(), json));
  }
  for (const char* page : {"report.html", "replay.html"}) {
    expect_escaped(read_file(get_path(page)));
    BOOST_TEST(contains_text(read_file(get_path(page)), "&#60;script&#62;"));
    BOOST_TEST(!read_file(get_path(page)).contains("<script"));
  }
  BOOST_TEST(contains_text(read_file(get_path("decisions.csv")), "\n\"'=x"));
  BOOST_TEST(!read_file(get_path("state/metrics/snugjob.prom")).contains("forged"));
}

BOOST_AUTO_TEST_CASE(with_umask_0_shared_files_are_read_only_and_contain_no_user_or_job_names) {
  write_file("snugjob.json", R"({"state_dir": "state", "distribution": {"file": "state/bundle"}})");
  write_file("sacct.txt", make_synthetic_sacct(0, 50, 1));
  FinishedJob job = make_synthetic_job(0, 1);
  job.identity.user = get_current_user_name();
  write_file("queue.txt", format_queue_row(make_pending_row(
                              job, set_usage_report("", {.lending_failure = LendingFailure{.node = "node3"}}))));
  const mode_t previous_umask = ::umask(0);
  for (const char* name : {"sync", "export"}) BOOST_TEST(run_process(make_command({name})).status == 0);
  ::umask(previous_umask);

  using std::filesystem::perms;
  std::set<std::string> shared_files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(get_path("state"))) {
    const perms mode = entry.status().permissions();
    BOOST_TEST(((mode & (perms::group_write | perms::others_write)) == perms::none), entry.path());
    if ((mode & (perms::group_read | perms::others_read)) == perms::none) continue;
    shared_files.insert(entry.path().filename());
    for (const char* private_name : {"user0", "ALIGN"})
      BOOST_TEST((entry.is_directory() || !read_file(entry.path()).contains(private_name)), entry.path());
  }
  BOOST_TEST(join({shared_files.begin(), shared_files.end()}, " ") ==
             "bundle metrics model.sqlite snugjob-pauses.prom snugjob.prom");
}

BOOST_AUTO_TEST_SUITE_END()
