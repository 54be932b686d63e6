// A fake host environment that contains only the files and programs that a test creates.
#pragma once

#include <filesystem>
#include <format>

#include "os/file.hpp"
#include "os/user.hpp"
#include "support/checks.hpp"
#include "support/test_directory.hpp"

namespace snugjob::testing {

struct FakeHost : TestDirectory {
  static constexpr const char* valid_slurm_conf =
      "SelectTypeParameters=CR_Core_Memory\nTaskPlugin=task/cgroup\nJobSubmitPlugins=lua,snugjob\n"
      "NodeName=c[1-4] CPUs=8 RealMemory=30000\nPartitionName=main Nodes=ALL Default=YES\n";

  FakeHost() { std::filesystem::permissions(get_path(), std::filesystem::perms{0755}); }

  [[nodiscard]] ProcessResult run_on_host(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), get_build_path("bin/snugjob"));
    return run_process({.arguments = arguments,
                        .environment = {"SNUGJOB_CONFIG=" + get_path("snugjob.json"), "PATH=" + get_path("bin"),
                                        "LSF_ENVDIR=" + get_path(), "SLURM_CONF=" + get_path("none"), "LSF_SERVERDIR",
                                        "LSB_CONFDIR", "LSB_SHAREDIR"}});
  }

  // Runs `snugjob check`, asserts that it exits with expected_status, and returns its standard output.
  [[nodiscard]] std::string run_check(int expected_status) const {
    const ProcessResult result = run_on_host({"check"});
    BOOST_TEST(result.status == expected_status, result.output << result.errors);
    return result.output;
  }

  void add_program(const std::string& name, std::string_view program_output) {
    std::filesystem::permissions(write_file(name, std::format("#!/bin/sh\necho '{}'\n", program_output)),
                                 std::filesystem::perms{0755});
  }

  void write_config(std::string_view extra_settings = "") {
    write_file("snugjob.json",
               std::format(R"({{{} "state_dir": "state", "slurm_conf": "slurm.conf"}})", extra_settings));
  }

  // Imports 30 runs of the current user's job class "warm", each of which requests 2000 MiB.
  void import_runs(std::string_view peak_mib) const {
    std::string trace = "job_id,submit_s,start_s,end_s,user,name,req_cpus,req_mem_mib,used_cpus,peak_mem_mib,state\n";
    for (int run = 1; run <= 30; ++run)
      trace += std::format("{0},{0}000,{0}000,{0}100,{1},warm,1,2000,1,{2},completed\n", run, get_current_user_name(),
                           peak_mib);
    BOOST_TEST_REQUIRE(run_snugjob({"import", "-"}, trace).status == 0);
  }
};

}  // namespace snugjob::testing
