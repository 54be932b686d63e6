// Chooses the CPUs on which jobs with lowered CPUs may run.
#pragma once

#include <bitset>
#include <span>
#include <string>
#include <string_view>

#include "base/units.hpp"

namespace snugjob::guard {

// In the kernel's numbering.
using CpuSet = std::bitset<1024>;

// "0-3,8", as in cpuset.cpus. Parsing ignores what is not a CPU number or range.
CpuSet parse_cpu_list(std::string_view text);
std::string format_cpu_list(const CpuSet& cpus);

struct JobCpus {
  CpuSet allocated;  // by Slurm
  Cpus requested;    // 0 if the job's CPUs are unchanged
  CpuSet assigned;   // for a lowered job: where it may run now
};

// Gives each lowered job its allocated CPUs, and others of `node_cpus` up to its request. Those are never an unchanged
// job's. It prefers the least loaded, and among equals those that the job already has.
void assign_cpus(std::span<JobCpus> jobs, const CpuSet& node_cpus);

// Returns an estimate of the run time that a job lost in an interval by having fewer CPUs than it requested.
// `busy` is its CPU time, and `waiting` the time that its threads spent in run queues. All are in seconds.
double estimate_lost_seconds(double interval, double busy, double waiting, Cpus requested);

}  // namespace snugjob::guard
