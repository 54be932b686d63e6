// Builds JOB_FINISH records of lsb.acct.
#pragma once

#include <format>
#include <string>

namespace snugjob::testing {

struct AcctRecord {
  int slots = 4;
  std::string requirement = "rusage[mem=8000] span[hosts=1]";
  std::string hosts = R"(1 "4*node1")";
  int status = 64;
  std::string command = "./align";
  int exit_info = 0;
  std::string description;

  // Uses the layout of LSF 9.1 and 10.1. The job peaks at 2 GiB, and uses 1200 s of CPU time in 600 s.
  [[nodiscard]] std::string to_string() const {
    return std::format(
        R"("JOB_FINISH" "10.1" 1700001600 77 1000 33554450 {} 1700000900 0 0 1700001000 "alice" "normal" "{}" "" "" "login" )"
        R"("work" "" "" "" "1700000900.77" 0 {} {} 60.0 "align[1-9]" "{}" 1100.0 100.0 900000 0 -1 0 0 1 0 0 0 0 -1 0 0 0 1 1 -1 )"
        R"("" "genomes" 0 4 "" "" 3 2097152 0 "" "" "" "" 0 "" {} "" -1 "/alice" "" "" "" -1 "" "" 6160 "" 1700001000 "" "{}" 0 0)"
        "\n",
        slots, requirement, hosts, status, command, exit_info, description);
  }
};

}  // namespace snugjob::testing
