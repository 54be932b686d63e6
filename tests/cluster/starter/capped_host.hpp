// Test fixture: an LSF execution host without LSF. Jobs run in one memory cgroup, and bjobs and bmod are scripts.
#pragma once

#include <csignal>
#include <filesystem>
#include <format>
#include <future>
#include <map>

#include "cluster/support/test_cluster.hpp"
#include "os/file.hpp"
#include "state/host_claims.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

namespace snugjob::testing {

struct HostJob {
  std::string command;  // shell text
  std::int64_t reserved_mib = 100;
  std::optional<std::int64_t> requested_mib;  // set for a lowered job
  std::string user = "alice";
  std::string job_starter = "snugjob-starter;";
};

class CappedHost : public TestDirectory {
 public:
  static constexpr MiB memory_cap{1500};

  CappedHost() {
    BOOST_TEST_REQUIRE(std::getenv("SNUGJOB_SANDBOX") != nullptr, "run this program inside tests/cluster/sandbox");
    const bool is_v2 = file_exists("/sys/fs/cgroup/cgroup.controllers");
    cgroup_ = is_v2 ? "/sys/fs/cgroup/lsf" : "/sys/fs/cgroup/memory/lsf";
    create_directory(cgroup_, 0755);
    run_shell(std::format("cd {} && echo {} > {} && {{ echo 0 > {}; true; }}", cgroup_, to_bytes(memory_cap).value,
                          is_v2 ? "memory.max" : "memory.limit_in_bytes",
                          is_v2 ? "memory.swap.max" : "memory.swappiness"));
    write_file("bin/bjobs", std::format("#!/bin/sh\ncat {}/$2\n", get_path("jobs")));
    write_file("bin/bmod", std::format("#!/bin/sh\necho \"$@\" >> {}\n", get_path("bmod-calls")));
    for (const char* name : {"bmod-calls", "runs", "log"}) write_file(name, "");
    configure("");
    for (const std::filesystem::path program : {"bin/snugjob-starter", "tests/cluster/stress_job"})
      std::filesystem::copy(get_build_path(program.native()), get_path("bin") / program.filename());
    run_shell("chmod -R a+rwx " + get_path());
  }

  ~CappedHost() {
    wait_until([&] {
      const std::vector<std::string> pids = split_tokens(read_file(cgroup_ + "/cgroup.procs"));
      for (const std::string& pid : pids) ::kill(std::stoi(pid), SIGKILL);
      return pids.empty();
    });
    for (const std::string& path : list_claim_files()) std::filesystem::remove(path);
  }

  void configure(std::string_view lsf_members) {
    write_file("snugjob.json",
               std::format(R"({{"lsf": {{{} "unit_for_limits": "MB", "reserve": "host"}}}})", lsf_members));
  }

  // Runs the job as LSF does: in its own process group, in a shell that traps signals. It has a run limit of 10
  // minutes.
  int start_job(const HostJob& job) {
    const int id = static_cast<int>(results_.size()) + 1;
    const std::string stamp =
        job.requested_mib ? std::format(", Job Description <snugjob:1,mem={}/node,given_mem={},cpus=1,limit=lend>",
                                        *job.requested_mib, job.reserved_mib)
                          : "";
    write_file(std::format("jobs/{}", id),
               std::format("Job <{}>, User <{}>, Status <RUN>, Queue <normal>{}\n"
                           "Sat Jan  9 13:47:15: Submitted from host <node1>, Requested Resources <rusage[mem={}]>;\n\n"
                           " RUNLIMIT\n 10.0 min of node1\n",
                           id, job.user, stamp, job.reserved_mib));
    const Process process{
        .arguments = {"sh", "-c", std::format("echo $$ > {}/cgroup.procs && cd {} && exec \"$@\"", cgroup_, get_path()),
                      "sh", "setpriv", "--reuid=" + job.user, "--regid=" + job.user, "--clear-groups", "setsid", "sh",
                      "-c",
                      std::format("trap : INT TERM; echo $$ > pid{}\n{} {}\nexit $?", id, job.job_starter,
                                  job.command)},
        .environment = {std::format("LSB_JOBID={}", id), "PATH=" + get_path("bin") + ":/usr/bin:/bin", "LSF_BINDIR",
                        "SNUGJOB_CONFIG=" + get_path("snugjob.json"), "SNUGJOB_LOG=" + get_path("log")},
        .input = "standard input\n",
        .timeout = minutes(2)};
    results_[id] = std::async(std::launch::async, run_process, process);
    return id;
  }

  ProcessResult wait_for_job(int id) { return results_.at(id).get(); }
  [[nodiscard]] pid_t read_process_group(int id) const {
    return std::stoi(read_file(get_path(std::format("pid{}", id))));
  }

  void wait_for_file(const std::string& name) const {
    BOOST_TEST_REQUIRE(wait_until([&] { return file_exists(get_path(name)); }, minutes(1)), name);
  }

  // `state` is "delayed", "running" or "paused".
  static void wait_for_claim(int id, std::string_view state) {
    const auto has_state = [&] {
      const std::vector<std::string> paths = list_claim_files(std::to_string(id));
      return !paths.empty() && read_file(paths.front()).starts_with(state);
    };
    BOOST_TEST_REQUIRE(wait_until(has_state, minutes(1)), "job " << id << " is not " << state);
  }

  static std::vector<std::string> list_claim_files(std::string_view id = "*") {
    return expand_glob(std::format("{}/snugjob-claim.1.{}.*", host_claims_directory, id));
  }

  static std::string run_shell(const std::string& script) { return capture_output({{"sh", "-c", script}}); }

 private:
  std::string cgroup_;
  std::map<int, std::future<ProcessResult>> results_;
};

}  // namespace snugjob::testing
