// The jobs to plan for, from a table or from the scheduler's queue.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/fit/rejection.hpp"
#include "core/job/catalog.hpp"
#include "formats/input_stream.hpp"
#include "plan/bin_packing.hpp"

namespace snugjob::provision {

ResourceVector get_node_capacity(const NodeType& type);

class Workload {
 public:
  static constexpr std::int64_t max_demands = 5'000'000;
  static constexpr std::size_t max_explained_jobs = 20;

  struct UnsatisfiableJob {
    std::string job;
    std::string reason;
  };

  explicit Workload(const Catalog& catalog);

  // Required columns: seconds, memory_mib, cpus. Optional columns: scratch_mib, preemptible, gpus, count.
  // Returns the names of the other columns, which are ignored.
  std::vector<std::string> add_table(InputStream& input);

  // A multi-node job adds one equal JobDemand per node.
  void add_job(const std::string& id, const Request& request, bool preemptible, Seconds run_time,
               std::int64_t copy_count);

  [[nodiscard]] const std::vector<JobGroup>& groups() const { return groups_; }
  [[nodiscard]] std::int64_t job_count() const { return job_count_; }

  // Jobs that fit no type are excluded from the plan. Only the first max_explained_jobs are listed with a reason.
  [[nodiscard]] std::int64_t unsatisfiable_count() const { return unsatisfiable_count_; }
  [[nodiscard]] const std::vector<UnsatisfiableJob>& unsatisfiable_jobs() const { return unsatisfiable_jobs_; }

 private:
  std::size_t find_or_add_group(const std::vector<bool>& allowed, bool preemptible);
  bool try_add_demand(std::size_t group, const JobDemand& demand, std::int64_t copy_count);
  void add_unsatisfiable_job(const std::string& job, const Request& request, std::int64_t copy_count);

  const Catalog& catalog_;
  std::vector<ResourceVector> capacities_;
  std::vector<JobGroup> groups_;
  std::map<std::pair<std::vector<bool>, bool>, std::size_t> group_indexes_;
  std::vector<UnsatisfiableJob> unsatisfiable_jobs_;
  std::int64_t demand_count_ = 0;
  std::int64_t job_count_ = 0;
  std::int64_t unsatisfiable_count_ = 0;
};

}  // namespace snugjob::provision
