#include "replay/throughput.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <ranges>
#include <utility>

#include "replay/resource_hours.hpp"

namespace snugjob {
namespace {

constexpr std::size_t max_simulated_partitions = 8;
constexpr std::size_t max_simulated_nodes = 8;
constexpr std::size_t default_node_count = 4;
constexpr double min_queue_length = 4'000;                 // per partition; a shorter history is repeated
constexpr double max_total_queue_length = 24'000;          // shared by the partitions
constexpr std::size_t max_total_operations = 100'000'000;  // likewise

// The jobs that share one set of nodes.
struct JobPool {
  const Partition* partition = nullptr;
  std::vector<NodeGroup> node_groups;  // empty if the site's nodes are unknown
  std::vector<std::size_t> job_indices;
  double work = 0;  // requested core-seconds
};

double get_requested_work(const FinishedJob& job) {
  return get_requested_resources(job).cpus * (job.end_time - job.start_time);
}

// The busiest first. Jobs with GPUs are kept apart from the others unless the site's partition is known.
std::vector<JobPool> group_into_pools(const JobList& jobs, const Catalog& catalog) {
  std::map<std::pair<std::string_view, bool>, JobPool> pools_by_key;
  for (const auto& [index, job] : jobs | std::views::enumerate) {
    if (job.end_time <= job.start_time) continue;
    const Partition& partition = find_partition_or_all(catalog, job.partition);
    JobPool& pool = pools_by_key[{partition.name, partition.name.empty() && job.gpu_count > 0}];
    if (std::exchange(pool.partition, &partition) == nullptr) pool.node_groups = list_node_groups(catalog, partition);
    pool.job_indices.push_back(static_cast<std::size_t>(index));
    pool.work += get_requested_work(job);
  }
  auto pools = pools_by_key | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
  std::ranges::stable_sort(pools, std::greater(), &JobPool::work);
  return pools;
}

// Rounds up to whole units, so that sums of reservations are exact.
Resources divide_among_nodes(const Resources& total, const FinishedJob& job) {
  const auto node_count = static_cast<double>(get_node_count(job));
  return {std::ceil(total.cpus / node_count), std::ceil(total.mib / node_count), std::ceil(total.gpus / node_count)};
}

// Doubles default_node until the jobs that fit it hold three quarters of the requested hours of each resource.
Resources choose_default_node(const JobList& jobs, const JobPool& pool) {
  Resources node = default_node;
  const auto has_gpus = [&](std::size_t index) { return jobs[index].gpu_count > 0; };
  if (std::ranges::none_of(pool.job_indices, has_gpus)) node.gpus = 0;
  for (;; node = node * 2) {
    Resources total, fitting;
    for (const std::size_t index : pool.job_indices) {
      const Resources requested = get_requested_resources(jobs[index]);
      total += requested * get_run_hours(jobs[index]);
      if (node.contains(divide_among_nodes(requested, jobs[index]))) fitting += requested * get_run_hours(jobs[index]);
    }
    if (fitting.contains(total * 0.75)) return node;
  }
}

// If the partition is unknown, GPU jobs run on the nodes with GPUs, and other jobs on the rest.
std::vector<Resources> choose_nodes(const JobList& jobs, const JobPool& pool) {
  if (pool.node_groups.empty()) return std::vector(default_node_count, choose_default_node(jobs, pool));
  std::vector<NodeGroup> groups = pool.node_groups;
  const bool needs_gpus = jobs[pool.job_indices.front()].gpu_count > 0;
  if (pool.partition->name.empty())
    std::erase_if(groups, [&](const NodeGroup& group) { return (group.size.gpus > 0) != needs_gpus; });
  return sample_nodes(groups.empty() ? pool.node_groups : groups, max_simulated_nodes);
}

class PoolSimulation {
 public:
  PoolSimulation(const JobList& jobs, const std::vector<Allocation>& allocations, const JobPool& pool)
      : jobs_(jobs), allocations_(allocations), partition_(*pool.partition) {
    estimate_.name = partition_.name;
    estimate_.nodes = choose_nodes(jobs, pool);
    estimate_.has_default_nodes = pool.node_groups.empty();
    for (const std::size_t index : pool.job_indices) {
      const Resources requested = to_node_reservation(get_requested_resources(jobs[index]), jobs[index]);
      if (std::ranges::none_of(estimate_.nodes, [&](const Resources& node) { return node.contains(requested); }))
        continue;
      job_indices_.push_back(index);
      work_ += get_requested_work(jobs[index]);
      piece_count_ += static_cast<double>(get_node_count(jobs[index]));
    }
  }

  [[nodiscard]] double work() const { return work_; }

  // Returns nullopt if there are too few jobs to fill the nodes.
  std::optional<PartitionEstimate> run(std::size_t pool_count) {
    if (job_indices_.size() < min_jobs_for_simulation) return {};
    build_queues(std::max(min_queue_length, max_total_queue_length / static_cast<double>(pool_count)));
    const QueueResult lowered = simulate_queue(lowered_, estimate_.nodes, {}, max_total_operations / pool_count);
    lowered_.resize(lowered.submitted_count);
    requested_.resize(lowered.submitted_count);
    const QueueResult requested = simulate_queue(requested_, estimate_.nodes);
    if (requested.work_rate <= 0 || lowered.work_rate <= 0) return {};

    Resources capacity;
    for (const Resources& node : estimate_.nodes) capacity += node;
    estimate_.requested_core_seconds = work_ / requested.work_rate * capacity.cpus;
    estimate_.lowered_core_seconds = work_ / lowered.work_rate * capacity.cpus;
    estimate_.requested_utilization = requested.utilization;
    estimate_.lowered_utilization = lowered.utilization;
    const double weight = static_cast<double>(job_indices_.size()) / lowered.totals.job_count;
    estimate_.saturated.add_scaled(lowered.totals, weight);
    set_submit_times(simulated_load * requested.work_rate);
    estimate_.requested_at_load.add_scaled(simulate_queue(requested_, estimate_.nodes).totals, weight);
    estimate_.lowered_at_load.add_scaled(simulate_queue(lowered_, estimate_.nodes).totals, weight);
    return estimate_;
  }

 private:
  // What the scheduler sets aside on each of the job's nodes for `total`.
  [[nodiscard]] Resources to_node_reservation(const Resources& total, const FinishedJob& job) const {
    Resources reserved = divide_among_nodes(total, job);
    if (!partition_.counts_memory) reserved.mib = 0;
    if (estimate_.nodes.back().gpus == 0) reserved.gpus = 0;
    if (partition_.exclusive) reserved.cpus = std::max(reserved.cpus, estimate_.nodes.front().cpus);
    return reserved;
  }

  void add_job(const FinishedJob& job, const Allocation& allocation) {
    const Resources total = get_requested_resources(job);
    const Resources requested = to_node_reservation(total, job);
    SimulatedJob simulated{.reserved = requested,
                           .limit_mib = requested.mib,
                           .limit_cpus = requested.cpus,
                           .requested_cpus = requested.cpus,
                           .busy_fraction = get_used_cpus(job).value_or(total.cpus) / total.cpus,
                           .run_seconds = job.end_time - job.start_time,
                           .seed = static_cast<std::uint32_t>(random_()),
                           .has_time_limit = job.requested_time < Seconds{unbounded}};
    requested_.push_back(simulated);

    const double cpus = allocation.cpus > Cpus{0} ? allocation.cpus.to_double() : total.cpus;
    simulated.reserved = to_node_reservation(
        {std::min(cpus, total.cpus), std::min(allocation.memory.to_double(), total.mib), total.gpus}, job);
    simulated.peak_mib =
        to_node_reservation({.mib = get_required_memory(job).value_or(allocation.memory).to_double()}, job).mib;
    if (allocation.limit_mode == LimitMode::hard) {
      simulated.limit_mib = simulated.reserved.mib;
      simulated.limit_cpus = simulated.reserved.cpus;
    }
    if (is_killed(job, allocation)) killed_indices_.push_back(lowered_.size());
    lowered_.push_back(simulated);
  }

  // A job on several nodes becomes an independent piece for each. The pieces are thinned or repeated, in their order.
  void build_queues(double max_length) {
    const double keep_fraction = std::min(1.0, max_length / piece_count_);
    const auto cycle_count = static_cast<int>(std::ceil(min_queue_length / piece_count_));
    const double first_time = jobs_[job_indices_.front()].submit_time;
    const double duration = std::max(1.0, jobs_[job_indices_.back()].submit_time - first_time);
    for (int cycle = 0; cycle < cycle_count; ++cycle) {
      for (const std::size_t index : job_indices_) {
        // Pseudo-random rounding, because a fixed stride could select one step of a periodic workflow.
        const double offset = std::ldexp(random_(), -32);
        const auto kept_count =
            static_cast<std::size_t>(static_cast<double>(get_node_count(jobs_[index])) * keep_fraction + offset);
        for (std::size_t piece = 0; piece < kept_count; ++piece) {
          add_job(jobs_[index], allocations_[index]);
          relative_submit_times_.push_back(cycle + (jobs_[index].submit_time - first_time) / duration);
        }
      }
    }
    for (const std::size_t index : killed_indices_) lowered_[index].rerun = &requested_[index];
  }

  // Scales the recorded submit times so that work arrives at `work_rate` on average.
  void set_submit_times(double work_rate) {
    double work = 0;
    for (const SimulatedJob& job : requested_) work += job.requested_cpus * job.run_seconds;
    const double last_time = relative_submit_times_[requested_.size() - 1];
    const double scale = last_time > 0 ? work / work_rate / last_time : 0;
    for (std::size_t index = 0; index < requested_.size(); ++index)
      requested_[index].submit_time = lowered_[index].submit_time = relative_submit_times_[index] * scale;
  }

  const JobList& jobs_;
  const std::vector<Allocation>& allocations_;
  const Partition& partition_;
  PartitionEstimate estimate_;
  std::vector<std::size_t> job_indices_;  // of the jobs that fit a node
  double work_ = 0;
  double piece_count_ = 0;
  std::mt19937 random_;  // with the default seed, so that results are reproducible
  std::vector<SimulatedJob> requested_;
  std::vector<SimulatedJob> lowered_;  // points into requested_
  std::vector<std::size_t> killed_indices_;
  std::vector<double> relative_submit_times_;
};

}  // namespace

BindingResource find_binding_resource(const Resources& utilization) {
  return std::ranges::max(
      {BindingResource{"cpus", utilization.cpus}, {"memory", utilization.mib}, {"gpus", utilization.gpus}}, {},
      &BindingResource::reserved_fraction);
}

ClusterEstimate estimate_throughput(const JobList& jobs, const std::vector<Allocation>& allocations,
                                    const Catalog& catalog) {
  std::vector<JobPool> pools = group_into_pools(jobs, catalog);
  double total_work = 0;
  for (const JobPool& pool : pools) total_work += pool.work;
  std::erase_if(pools, [](const JobPool& pool) { return pool.job_indices.size() < min_jobs_for_simulation; });
  pools.resize(std::min(pools.size(), max_simulated_partitions));

  ClusterEstimate cluster;
  for (const JobPool& pool : pools) {
    PoolSimulation simulation(jobs, allocations, pool);
    const auto estimate = simulation.run(pools.size());
    if (!estimate) continue;
    cluster.covered_fraction += simulation.work() / total_work;
    cluster.requested_core_seconds += estimate->requested_core_seconds;
    cluster.lowered_core_seconds += estimate->lowered_core_seconds;
    cluster.saturated.add_scaled(estimate->saturated, 1);
    cluster.requested_at_load.add_scaled(estimate->requested_at_load, 1);
    cluster.lowered_at_load.add_scaled(estimate->lowered_at_load, 1);
    cluster.partitions.push_back(*estimate);
  }
  return cluster;
}

}  // namespace snugjob
