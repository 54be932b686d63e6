// A Slurm cluster's configuration, read from slurm.conf or from the controller, and its conversion to a Catalog.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/fit/accounting_records.hpp"
#include "core/job/catalog.hpp"
#include "slurm/conf_line.hpp"

namespace snugjob::slurm {

struct Cluster {
  ConfLine settings;
  std::vector<ConfLine> nodes;  // with DEFAULT lines applied; a node's last line wins
  std::vector<ConfLine> node_sets;
  std::vector<ConfLine> partitions;
  std::optional<std::vector<ConfLine>> gres;            // gres.conf, if it could be read
  std::shared_ptr<const AccountingRecords> accounting;  // known only to a running controller
  // If is_live: the partitions of slurm.conf, and how many elements of `nodes` are from it.
  std::vector<ConfLine> configured_partitions;
  std::size_t configured_node_line_count = 0;
  std::string slurm_version;   // the controller's, such as "22.05.8"; empty if unknown
  bool is_live = false;        // partitions come from the controller, and may contain nodes that it hides
  bool is_open_ended = false;  // a job that fits none of `nodes` may still run, so none is rejected
};

bool has_accounting_database(const Cluster& cluster);

Catalog build_catalog(const Cluster& cluster);

}  // namespace snugjob::slurm
