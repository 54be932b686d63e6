#include "replay/summary.hpp"

#include <map>
#include <ranges>
#include <utility>

#include "formats/csv.hpp"
#include "replay/resource_hours.hpp"

namespace snugjob {
namespace {

void add_memory_totals(const FinishedJob& job, const Allocation& allocation, const Catalog& catalog,
                       ReplaySummary& summary) {
  const auto memory = compute_memory_hours(job, allocation);
  if (!memory) return;
  const double saved = compute_saved_gib_hours(job, *memory, catalog);
  ++summary.measured_count;
  summary.lowered_count += allocation.memory < job.requested_memory ? 1 : 0;
  summary.over_reservation_count += allocation.memory < get_required_memory(job) ? 1 : 0;
  summary.run_hours += get_run_hours(job);
  summary.requested_gib_hours += memory->requested;
  summary.used_gib_hours += memory->used;
  summary.saved_gib_hours += saved;
  if (!allocation.is_protected) summary.saved_unprotected_gib_hours += saved;
  if (!is_killed(job, allocation)) return;
  summary.killed_job_ids.push_back(job.id);
  summary.killed_run_hours += get_run_hours(job);
}

void add_cpu_totals(const FinishedJob& job, const Allocation& allocation, ReplaySummary& summary) {
  const auto cpus = compute_cpu_hours(job, allocation);
  if (!cpus) return;
  ++summary.cpu_measured_count;
  summary.cpu_lowered_count += allocation.cpus < job.requested_cpus ? 1 : 0;
  summary.cpu_starved_count += get_used_cpus(job) > 1.05 * allocation.cpus.to_double() ? 1 : 0;
  summary.idle_core_hours += cpus->requested - cpus->used;
  summary.saved_core_hours += cpus->get_saved();
}

}  // namespace

double ReplaySummary::get_remaining_waste_fraction() const {
  const double wasted = requested_gib_hours - used_gib_hours;
  return wasted > 0 ? 1 - saved_gib_hours / wasted : 1;
}

ReplaySummary summarize_replay(const JobList& jobs, const std::vector<Allocation>& allocations, std::string predictor,
                               const Catalog& catalog) {
  ReplaySummary summary{std::move(predictor)};
  for (std::size_t job_index = 0; job_index < jobs.size(); ++job_index) {
    add_memory_totals(jobs[job_index], allocations[job_index], catalog, summary);
    add_cpu_totals(jobs[job_index], allocations[job_index], summary);
  }
  return summary;
}

std::vector<ReplaySummary> replay_other_predictors(const JobList& jobs, const ReplaySettings& settings,
                                                   const Catalog& catalog) {
  using Kind = PredictorOptions::Kind;
  const std::vector<std::string> names = get_predictor_names();
  std::vector<Kind> kinds;
  kinds.reserve(names.size());
  for (std::size_t index = 0; index < names.size(); ++index) kinds.push_back(static_cast<Kind>(index));
  std::erase(kinds, settings.policy.predictor.kind);
  std::map<Kind, ReplaySummary> summaries;
  replay_predictors(jobs, settings, kinds, [&](Kind kind, const std::vector<Allocation>& allocations) {
    summaries.emplace(kind, summarize_replay(jobs, allocations, names.at(std::to_underlying(kind)), catalog));
  });
  return summaries | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
}

std::string format_decisions_csv(const JobList& jobs, const std::vector<Allocation>& allocations) {
  std::string csv = format_csv_row({"job_id", "mem_mib", "cpus"});
  for (std::size_t job_index = 0; job_index < jobs.size(); ++job_index) {
    const Cpus cpus = allocations[job_index].cpus;
    csv += format_csv_row({jobs[job_index].id, std::to_string(allocations[job_index].memory.value),
                           cpus > Cpus{0} ? std::to_string(cpus.value) : ""});
  }
  return csv;
}

}  // namespace snugjob
