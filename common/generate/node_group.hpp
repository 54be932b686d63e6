// Converts instance types to node groups, with the values that a scheduler's configuration needs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cloud/instance_family.hpp"
#include "generate/measurement.hpp"

namespace snugjob::provision {

// The NodeType attribute that disables SMT for one type. NodeOptions::smt applies to all types.
inline constexpr const char* no_smt_attribute = "boots_without_smt";

struct NodeOptions {
  bool smt = true;
  std::optional<MiB> crash_kernel;       // unset: kdump's default
  std::optional<double> margin_percent;  // subtracted from a measurement; unset: the platform's boot variation
  std::optional<MiB> system_memory;      // MemSpecLimit
  std::optional<MiB> root_volume;
  bool instance_storage = true;  // instance storage is mounted as TmpFS
  std::int64_t node_reg_mem_percent = 100;
};

struct NodeGroup {
  NodeType type;  // the resources available to jobs, and the features
  Topology topology;
  MiB real_memory;
  std::string basis;   // measured, configured, family, platform or generic
  std::string source;  // describes how real_memory was derived
  std::string architecture;
  std::int64_t weight = 1;  // Slurm allocates the lowest weight first
  std::string advice;       // set if a request for the advertised size does not fit after derating

  [[nodiscard]] MiB get_system_memory() const { return real_memory - type.memory; }
};

// Some catalogs give no thread count; `machine` then supplies it.
std::int64_t estimate_threads_per_core(const NodeType& type, const InstanceFamily& machine);

// The result is sorted by weight, then by name.
std::vector<NodeGroup> make_node_groups(std::vector<NodeType> types, const Measurements& measurements,
                                        const NodeOptions& options);

}  // namespace snugjob::provision
