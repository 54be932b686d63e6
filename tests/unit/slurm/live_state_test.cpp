// Merging the controller's state into slurm.conf, and when the cluster is open-ended.
#include "slurm/live_state.hpp"

#include "support/slurm_cluster.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(live_state)

using enum slurm::FitContext;

slurm::Cluster read_cluster(const std::string& extra_lines = "") {
  return slurm::read_slurm_conf(
      "slurm.conf",
      make_file_reader(
          {{"slurm.conf",
            "SelectTypeParameters=CR_CPU_Memory\nNodeName=n[1-2] RealMemory=1000\nPartitionName=old Nodes=ALL\n" +
                extra_lines}}));
}

std::vector<slurm::ConfLine> parse_live_lines(std::string_view line) {
  return {slurm::ConfLine::parse(line, "scontrol", true)};
}

BOOST_AUTO_TEST_CASE(live_state_replaces_partitions_and_only_the_nodes_that_it_lists) {
  const slurm::LiveState live{.partitions = parse_live_lines("PartitionName=new Nodes=n[1-2]"),
                              .nodes = parse_live_lines("NodeName=n1 RealMemory=2000")};
  const Catalog catalog = slurm::build_catalog(slurm::resolve_cluster(read_cluster(), live, hook));
  BOOST_REQUIRE(catalog.partitions.size() == 1U);
  BOOST_TEST(catalog.partitions.front().name == "new");
  BOOST_TEST(!catalog.partitions.front().may_gain_nodes);
  BOOST_TEST(catalog.types.at(catalog.type_index_by_node.at("n1")).memory == MiB{2000});
  BOOST_TEST(catalog.types.at(catalog.type_index_by_node.at("n2")).memory == MiB{1000});

  const auto hidden_nodes = slurm::find_hidden_nodes(read_cluster(), live.nodes);
  BOOST_REQUIRE(hidden_nodes.size() == 1U);
  BOOST_TEST(hidden_nodes.front().name == "n2");
}

BOOST_AUTO_TEST_CASE(later_submit_plugin_makes_the_cluster_open_ended_only_at_submission) {
  const auto is_open_ended = [](const std::string& plugins, slurm::FitContext context) {
    return slurm::resolve_cluster(read_cluster("JobSubmitPlugins=" + plugins), slurm::LiveState{}, context)
        .is_open_ended;
  };
  for (const slurm::FitContext context : {hook, simulated_hook, queue}) {
    BOOST_TEST(is_open_ended("snugjob,logging", context) == (context != queue));
    BOOST_TEST(is_open_ended("lua", context) == (context == hook));
    BOOST_TEST(!is_open_ended("lua,job_submit/snugjob", context));
    BOOST_TEST(slurm::resolve_cluster(read_cluster(), slurm::LiveState{.is_federated = true}, context).is_open_ended);
  }
}

BOOST_AUTO_TEST_CASE(undefined_node_is_an_error_even_with_a_later_submit_plugin) {
  const slurm::Cluster cluster = read_cluster("JobSubmitPlugins=snugjob,lua\nPartitionName=p Nodes=n3");
  BOOST_TEST(
      contains_text(capture_error_message([&] { slurm::build_catalog(slurm::resolve_cluster(cluster, {}, hook)); }),
                    "defines \"n3\""));
}

BOOST_AUTO_TEST_SUITE_END()
