#include "guard/policy/cpu_assignment.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include "base/strings.hpp"

namespace snugjob::guard {
namespace {

std::vector<std::size_t> list_cpus(const CpuSet& cpus) {
  std::vector<std::size_t> numbers;
  for (std::size_t cpu = 0; cpu < cpus.size(); ++cpu) {
    if (cpus[cpu]) numbers.push_back(cpu);
  }
  return numbers;
}

}  // namespace

CpuSet parse_cpu_list(std::string_view text) {
  CpuSet cpus;
  for (const std::string_view range : split(trim(text), ',')) {
    const auto [first_text, last_text] = split_once(range, '-');
    const std::int64_t first = parse_integer(first_text).value_or(std::ssize(cpus));
    const std::int64_t last = std::min<std::int64_t>(parse_integer(last_text).value_or(first), std::ssize(cpus) - 1);
    for (std::int64_t cpu = first; cpu <= last; ++cpu) cpus.set(cpu);
  }
  return cpus;
}

std::string format_cpu_list(const CpuSet& cpus) {
  std::vector<std::string> numbers;
  for (const std::size_t cpu : list_cpus(cpus)) numbers.push_back(std::to_string(cpu));
  return join(numbers, ",");
}

void assign_cpus(std::span<JobCpus> jobs, const CpuSet& node_cpus) {
  CpuSet lendable = node_cpus;
  std::vector<double> loads(node_cpus.size());
  for (const JobCpus& job : jobs) {
    if (job.requested == Cpus{0}) lendable &= ~job.allocated;
    for (const std::size_t cpu : list_cpus(job.allocated)) loads[cpu] += 1;
  }
  for (JobCpus& job : jobs) {
    if (job.requested == Cpus{0}) continue;
    std::vector<std::size_t> borrowed = list_cpus(lendable & ~job.allocated);
    std::ranges::sort(borrowed, {}, [&](std::size_t cpu) { return std::tuple(loads[cpu], !job.assigned[cpu], cpu); });
    const auto allocated_count = static_cast<std::int64_t>(job.allocated.count());
    borrowed.resize(std::clamp<std::int64_t>(job.requested.value - allocated_count, 0, std::ssize(borrowed)));
    job.assigned = job.allocated;
    for (const std::size_t cpu : borrowed) {
      job.assigned.set(cpu);
      loads[cpu] += static_cast<double>(allocated_count) / job.requested.to_double();
    }
  }
}

// Without waiting, the same work would have taken the fraction busy / (busy + waiting) of the time in which the job was
// runnable, but no less than its requested CPUs need. So threads beyond the request cost nothing extra.
double estimate_lost_seconds(double interval, double busy, double waiting, Cpus requested) {
  if (waiting <= 0) return 0;
  const double runnable = std::min(interval, busy + waiting);
  return std::max(0.0, runnable - std::max(runnable * busy / (busy + waiting), busy / requested.to_double()));
}

}  // namespace snugjob::guard
