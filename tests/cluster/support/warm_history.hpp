// A history in which alice's "warm" jobs have used a small part of their request.
#pragma once

#include <format>
#include <string>

#include "os/process.hpp"

namespace snugjob::testing {

// They requested 8 CPUs and 2000 MiB. For ClusterOptions::before_start, or a cluster that is running.
inline void import_warm_history() {
  std::string trace =
      "job_id,submit_s,start_s,end_s,user,account,name,input_bytes,req_cpus,req_mem_mib,req_time_s,used_cpus,peak_mem_"
      "mib,state\n";
  for (int run = 1; run <= 30; ++run) {
    trace += std::format("{0},{0}000,{0}000,{0}100,alice,a,warm,,8,2000,,0.5,{1},completed\n", run, 150 + run % 5);
  }
  capture_output({.arguments = {"snugjob", "import", "-"}, .input = trace});
}

}  // namespace snugjob::testing
