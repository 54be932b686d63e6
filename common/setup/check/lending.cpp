// Checks that the nodes of the partitions in memory.guard have shown that they can lend.

#include <algorithm>
#include <format>
#include <map>

#include "base/strings.hpp"
#include "scheduler/live_catalog.hpp"
#include "setup/check/checks.hpp"
#include "slurm/hostlist.hpp"

namespace snugjob {
namespace {

void report_unverified_nodes(const PartitionEvidence& partition, Findings& findings) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> nodes_by_cause_and_fix;
  for (const UnverifiedNodes& nodes : partition.unverified)
    nodes_by_cause_and_fix[{nodes.cause, nodes.fix}].append_range(nodes.type.nodes);
  for (const auto& [cause_and_fix, nodes] : nodes_by_cause_and_fix) {
    findings.add_warning(std::format("jobs that may start on {} in partition {} are unprotected: {}",
                                     nodes.empty() ? "new nodes" : sanitize_text(slurm::compress_hostlist(nodes), 400),
                                     sanitize_text(partition.name), cause_and_fix.first),
                         cause_and_fix.second);
  }
}

}  // namespace

void check_lending_evidence(const SlurmInstallation& installation, const Config& config, Findings& findings) {
  const JobFilter& guarded = config.policy.memory.guarded;
  if (guarded == JobFilter{} || !find_active_slurm_conf(config)) return findings.add_ok("no running nodes to ask");
  LendingEvidence evidence;
  try {
    evidence = fetch_slurm_lending_evidence(installation.slurm_conf, slurm::FitContext::queue);
  } catch (const Error& error) {
    return findings.add_warning(std::format("the nodes' guard status is not checked ({})", error.what()),
                                "check again once slurmctld is up");
  }
  for (const PartitionEvidence& partition : evidence.partitions) {
    if (guarded.match_all || std::ranges::contains(guarded.partitions, partition.name))
      report_unverified_nodes(partition, findings);
  }
}

}  // namespace snugjob
