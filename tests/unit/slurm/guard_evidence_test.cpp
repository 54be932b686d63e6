#include "slurm/guard_evidence.hpp"

#include "slurm/slurm_conf.hpp"
#include "support/slurm_cluster.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

const std::string running = "State=IDLE SlurmdStartTime=7";
const std::string powered_down = "State=IDLE+CLOUD+POWERED_DOWN SlurmdStartTime=None";
const std::string optional_status = " Comment=snugjob-guard:1,started=7";
const std::string required_status = optional_status + ",required";

// The default partition has n1 and n2, which have the given scontrol fields. The partition "first" has only n1.
bool can_lend(const std::string& first_node, const std::string& second_node, const Request& request = {},
              const std::string& settings = "") {
  slurm::Cluster cluster = slurm::read_slurm_conf(
      "slurm.conf", make_file_reader({{"slurm.conf", settings + "\nNodeName=n[1-2]\nPartitionName=first Nodes=n1\n"
                                                                "PartitionName=main Nodes=ALL Default=YES"}}));
  cluster.is_live = true;
  for (const std::string& line : {"NodeName=n1 " + first_node, "NodeName=n2 " + second_node})
    cluster.nodes.push_back(slurm::ConfLine::parse(line, "scontrol", false));
  return can_all_nodes_lend(slurm::collect_lending_evidence(cluster, slurm::build_catalog(cluster)), request);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(guard_evidence)

BOOST_AUTO_TEST_CASE(every_running_node_needs_a_current_status_without_an_obstacle) {
  const std::string lending = running + optional_status;
  BOOST_TEST(can_lend(lending, lending));
  BOOST_TEST(!can_lend(lending, running));
  BOOST_TEST(!can_lend(running + required_status, running));
  BOOST_TEST(!can_lend(lending, lending + ",cannot_lend=VSizeFactor"));
  BOOST_TEST(!can_lend(lending, "State=IDLE SlurmdStartTime=8" + optional_status));
}

BOOST_AUTO_TEST_CASE(unregistered_node_is_judged_by_its_last_status) {
  BOOST_TEST(can_lend(running + optional_status, "State=DOWN SlurmdStartTime=None" + optional_status));
  BOOST_TEST(!can_lend(running + optional_status, "State=DOWN SlurmdStartTime=None"));
}

BOOST_AUTO_TEST_CASE(unbooted_node_needs_a_required_guard) {
  BOOST_TEST(can_lend(running + optional_status, powered_down + required_status));
  BOOST_TEST(!can_lend(running + required_status, powered_down + optional_status));
  BOOST_TEST(can_lend(running + required_status, powered_down));
  BOOST_TEST(can_lend(powered_down + required_status, "State=CLOUD"));
  BOOST_TEST(!can_lend(running + optional_status, powered_down));
  BOOST_TEST(!can_lend(powered_down, powered_down));
  BOOST_TEST(!can_lend(running + optional_status, running + optional_status, {}, "MaxNodeCount=9"));
  BOOST_TEST(can_lend(running + required_status, running + optional_status, {}, "MaxNodeCount=9"));
}

BOOST_AUTO_TEST_CASE(only_nodes_that_may_start_the_job_count) {
  const auto can_lend_to = [](const Request& request) { return can_lend(running + optional_status, running, request); };
  BOOST_TEST(can_lend_to({.partitions = {"first"}}));
  BOOST_TEST(can_lend_to({.required_nodes = {"n1"}}));
  BOOST_TEST(can_lend_to({.excluded_nodes = {"n2"}}));
  BOOST_TEST(!can_lend_to({.partitions = {"first", "main"}}));
  BOOST_TEST(!can_lend_to({.partitions = {"first", "unknown"}}));
}

BOOST_AUTO_TEST_SUITE_END()
