// Interprets NodeName lines and gres.conf as Slurm does.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/job/node_type.hpp"
#include "slurm/cluster.hpp"

namespace snugjob::slurm {

// Returns a type without name or count. MemSpecLimit reduces usable memory only if `counts_memory`.
NodeType parse_node_line(const ConfLine& node, bool counts_memory);

// The GRES types that gres.conf assigns to resources that slurm.conf declares without a type.
class GresTypes {
 public:
  explicit GresTypes(const Cluster& cluster);

  [[nodiscard]] std::vector<Gres> resolve_node_gres(const std::string& node, const std::vector<Gres>& declared) const;

 private:
  void resolve_shared_gres(const std::string& node, std::vector<Gres>& node_gres) const;
  [[nodiscard]] std::optional<std::int64_t> find_max_count_per_gpu(const std::string& node, const Gres& shared,
                                                                   std::int64_t gpu_count) const;

  bool may_autodetect_;
  bool shards_span_gpus_;                                            // SelectTypeParameters=MULTIPLE_SHARING_GRES_PJ
  std::unordered_map<std::string, std::vector<Gres>> gres_by_node_;  // key "" holds the lines without NodeName
};

}  // namespace snugjob::slurm
