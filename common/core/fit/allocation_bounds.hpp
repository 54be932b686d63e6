// Bounds on the resources (TRES) that Slurm would allocate to a job, which are what it compares with limits.
#pragma once

#include <string_view>

#include "core/fit/effective_request.hpp"
#include "core/fit/site_policy.hpp"

namespace snugjob {

enum class Bound {
  min,       // no placement has less
  expected,  // the placement on an empty cluster has no more
  max,       // no placement has more
};

class AllocationBounds {
 public:
  // The arguments must outlive this object.
  AllocationBounds(const Request& request, const Partition& partition, const PartitionPolicy& partition_policy,
                   const Catalog& catalog);

  // `resource` is a TRES name. The result may be `unbounded`.
  [[nodiscard]] std::int64_t get_total(std::string_view resource, Bound bound) const;

  // Slurm divides the total by the node count, and rounds down.
  [[nodiscard]] std::int64_t get_per_node(std::string_view resource, Bound bound) const;

  // What the job's options alone add up to, on the fewest nodes that they name. Returns nullopt for other resources
  // than "cpu" and "mem".
  [[nodiscard]] std::optional<std::int64_t> get_requested_total(std::string_view resource) const;

 private:
  // The extremes over the nodes that the job can use.
  struct NodeSize {
    std::int64_t cpus;
    std::int64_t memory;
    std::int64_t cpus_per_core;
    std::int64_t gpus;
  };

  [[nodiscard]] bool depends_on_node_size() const;
  void measure_suitable_nodes(const Catalog& catalog);
  void set_max_node_count();
  [[nodiscard]] const NodeSize& get_node_size(Bound bound) const;
  [[nodiscard]] std::int64_t count_tasks(std::int64_t node_count, Bound bound) const;
  [[nodiscard]] std::int64_t count_min_task_cpus(std::int64_t node_count) const;
  [[nodiscard]] std::int64_t count_min_added_cpus(std::int64_t node_count) const;
  [[nodiscard]] bool may_pad_cpus() const;
  [[nodiscard]] std::int64_t count_cpus(std::int64_t node_count, Bound bound) const;
  [[nodiscard]] std::int64_t count_memory(std::int64_t node_count, Bound bound) const;
  [[nodiscard]] std::int64_t count_gres(std::string_view name_and_type, std::int64_t node_count, Bound bound) const;
  [[nodiscard]] std::int64_t count_requested_gres(std::string_view name_and_type, std::int64_t node_count,
                                                  Bound bound) const;
  [[nodiscard]] std::int64_t count_billing(std::int64_t node_count, Bound bound) const;
  [[nodiscard]] std::int64_t count_resource(std::string_view resource, std::int64_t node_count, Bound bound) const;

  EffectiveRequest effective_;
  const PartitionPolicy& partition_policy_;
  bool bills_max_resource_;
  bool has_known_defaults_;  // false for configured instance types, which have no partition settings
  bool allocates_all_gpus_;
  NodeSize smallest_{1, 0, 1, 0};
  NodeSize largest_known_{unbounded, unbounded, 1, unbounded};
  NodeSize largest_{unbounded, unbounded, unbounded, unbounded};
  std::int64_t suitable_node_count_ = unbounded;
  std::int64_t min_node_count_ = 1;
  std::int64_t expected_node_count_ = 1;
  std::int64_t max_node_count_ = 1;
};

}  // namespace snugjob
