// Test fixture: an LSF cluster of shell scripts, for the built command and esub. Command NAME prints the file NAME.out.
#pragma once

#include <ctime>
#include <format>

#include "support/fake_host.hpp"
#include "support/lsf_cluster.hpp"

namespace snugjob::testing {

struct FakeLsf : FakeHost {
  static constexpr const char* saved_lshosts = R"(HOST_NAME type model cpuf ncpus maxmem maxswp server RESOURCES
cn1 X86_64 Gold 12.5 32 187.5G 3.9G Yes (rhel8)
cn2 X86_64 Gold 12.5 32 187.5G 3.9G Yes (rhel8)
old1 X86_64 E5 10.0 28 125.6G 3.9G Yes (rhel7)
big1 X86_64 Platinum 15.0 72 1.4T 3.9G Yes (rhel8 bigmem)
)";
  static constexpr const char* saved_bhosts = "HOST_NAME STATUS MAX\ncn1 ok 32\ncn2 ok 32\nold1 ok 56\nbig1 ok 72\n";

  struct Response {
    bool is_rejected;
    lsf::JobOptions changes;
  };

  FakeLsf() {
    write_file("lshosts.txt", saved_lshosts);
    write_file("bhosts.txt", saved_bhosts);
    write_file("lsf.conf", "LSB_ESUB_METHOD=snugjob\nLSF_SERVERDIR=" + get_path("etc") + "\n");
    create_directory(get_path("etc"), 0755);
    std::filesystem::create_symlink(get_build_path("bin/esub.snugjob"), get_path("etc/esub.snugjob"));
    configure();
  }

  // Each argument is empty, or JSON members with a trailing comma.
  void configure(std::string_view lsf_members = "", std::string_view members = "", std::string_view reserve = "host") {
    write_file("snugjob.json", std::format(R"({{{} "state_dir": "state", "cpu": {{"mode": "enforce"}},
      "memory": {{"unprotected": "allow"}}, "lsf": {{{} "unit_for_limits": "MB", "reserve": "{}",
      "lshosts": "lshosts.txt", "bhosts": "bhosts.txt"}}}})",
                                           members, lsf_members, reserve));
  }

  // The script runs in this directory.
  void add_script(const std::string& name, std::string_view body) {
    const std::string text = std::format("#!/bin/sh\nPATH=/usr/bin:/bin\ncd '{}'\n{}\n", get_path(), body);
    std::filesystem::permissions(write_file(name, text), std::filesystem::perms{0755});
  }

  void set_output(const std::string& command, std::string_view output) {
    write_file(command + ".out", output);
    add_script("bin/" + command, std::format("cat {}.out", command));
  }

  void start_cluster(const std::string& queues = format_queue("normal", "HOSTS:  all", true)) {
    set_output("lshosts", saved_lshosts);
    set_output("bhosts", saved_bhosts);
    set_output("bqueues", queues);
    set_output("bjobs", "");
  }

  static std::string format_queue(std::string_view name, std::string_view lines, bool is_default = false) {
    return std::format("\nQUEUE: {}\n  -- No description provided.{}\n\nPARAMETERS/STATISTICS\n{}\n", name,
                       is_default ? "  This is the default queue." : "", lines);
  }

  // Removes the snapshot's timestamp first, so that `sync` fetches the cluster.
  ProcessResult run_sync() const {
    std::filesystem::remove(get_path("state/lsf-live-queues.digest"));
    ProcessResult result = run_on_host({"sync"});
    BOOST_TEST(result.status == 0, result.errors);
    return result;
  }

  // Imports 30 runs of the current user's job `name`, each of which used one CPU.
  void import_class(std::string_view name, int slot_count, int requested_mib, int peak_mib) const {
    std::string trace = "job_id,submit_s,start_s,end_s,user,name,req_cpus,req_mem_mib,used_cpus,peak_mem_mib,state\n";
    for (int run = 1; run <= 30; ++run) {
      trace += std::format("{0}{1},{2},{2},{3},{4},{0},{5},{6},0.9,{7},completed\n", name, run,
                           std::time(nullptr) - 40000 + run * 1000L, std::time(nullptr) - 39400 + run * 1000L,
                           get_current_user_name(), slot_count, requested_mib, peak_mib + run);
    }
    BOOST_TEST_REQUIRE(run_snugjob({"import", "-"}, trace).status == 0);
  }

  // Runs the esub for `bsub FLAGS ./a`, with empty modify files.
  Response submit_job(const std::string& flags, const std::vector<std::string>& extra_environment = {}) {
    const auto parameters = lsf::format_modify_file({}, parse_bsub_options("bsub " + flags + " ./a"));
    Process esub{.arguments = {get_path("etc/esub.snugjob")},
                 .environment = {"SNUGJOB_CONFIG=" + get_path("snugjob.json"), "SNUGJOB_LOG=" + get_path("log"),
                                 "PATH=" + get_path("bin"), "LSF_ENVDIR=" + get_path(), "LSF_SERVERDIR",
                                 "LSB_SUB_PARM_FILE=" + write_file("parm", parameters.value()),
                                 "LSB_SUB_MODIFY_FILE=" + write_file("modify", ""),
                                 "LSB_SUB_MODIFY_ENVFILE=" + write_file("environment", ""), "LSB_SUB_ABORT_VALUE=97"}};
    esub.environment.append_range(extra_environment);
    Response response{.is_rejected = run_process(esub).status == 97};
    lsf::apply_modify_file(read_file(get_path("modify")), response.changes);
    return response;
  }

  bool is_rejected(const std::string& flags) { return submit_job(flags).is_rejected; }
  bool has_lowered_slots(const std::string& flags) { return !submit_job(flags).changes.min_tasks.empty(); }
};

}  // namespace snugjob::testing
