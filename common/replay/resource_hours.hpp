// A finished job's resource-hours, savings and experiment group, shared by the metrics, the replay and the report.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "core/job/catalog.hpp"
#include "replay/replay.hpp"

namespace snugjob {

// In GiB-hours or core-hours.
struct ResourceHours {
  double requested = 0;
  double reserved = 0;  // includes borrowed memory and the reservations of killed attempts
  double used = 0;

  [[nodiscard]] double get_saved() const { return requested - reserved; }
  ResourceHours& operator+=(const ResourceHours& other);
};

double get_run_hours(const FinishedJob& job);

// From submission to start, so including holds and dependencies.
double get_wait_minutes(const FinishedJob& job);

// job.mean_cpus capped at job.requested_cpus, or nullopt if either is unknown.
std::optional<double> get_used_cpus(const FinishedJob& job);

// For the job's actual allocation. Returns nullopt unless its request and usage are known.
std::optional<ResourceHours> compute_memory_hours(const FinishedJob& job);
std::optional<ResourceHours> compute_cpu_hours(const FinishedJob& job);

// For a simulated allocation. A job that it kills is assumed to be killed just before its end and to rerun in full.
std::optional<ResourceHours> compute_memory_hours(const FinishedJob& job, const Allocation& allocation);
std::optional<ResourceHours> compute_cpu_hours(const FinishedJob& job, const Allocation& allocation);

// False under CR_CPU or CR_Core. If `catalog` lacks job.partition, true unless all of its partitions ignore memory.
bool is_memory_scheduled(const FinishedJob& job, const Catalog& catalog);

// memory.get_saved(), or 0 where memory is not scheduled: a smaller reservation frees nothing there.
double compute_saved_gib_hours(const FinishedJob& job, const ResourceHours& memory, const Catalog& catalog);

// Every job eligible for lowering is `treated`, lowered or not, so that the group is comparable with `control`.
enum class ExperimentGroup { treated, control, outside };

inline constexpr std::array experiment_groups{ExperimentGroup::treated, ExperimentGroup::control,
                                              ExperimentGroup::outside};

bool is_treated_reason(Reason reason);
ExperimentGroup get_experiment_group(const FinishedJob& job);
std::string_view to_string(ExperimentGroup group);

}  // namespace snugjob
