// Parsing of slurm.conf, gres.conf and hostlists.
#include "slurm/hostlist.hpp"
#include "support/slurm_cluster.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(slurm_conf)

NodeType get_node_type(const SlurmFixture& fixture, const std::string& node) {
  return fixture.catalog.types.at(fixture.catalog.type_index_by_node.at(node));
}

std::string capture_conf_error(const std::string& conf, const FileContents& extra_files = {}) {
  return capture_error_message([&] { SlurmFixture(conf, extra_files); });
}

BOOST_AUTO_TEST_CASE(host_ranges_expand_and_compress) {
  const auto hosts = slurm::expand_hostlist("r[1-2]n[08-10],login, x[7,9]").value();
  BOOST_TEST(join(hosts, " ") == "r1n08 r1n09 r1n10 r2n08 r2n09 r2n10 login x7 x9");
  BOOST_TEST(slurm::compress_hostlist(hosts) == "r1n[08-10],r2n[08-10],login,x[7,9]");
  for (const char* invalid : {"n[2-1]", "n[1", "n]1[", "n[a]", "n[]", "n[0-99999999999]", "a[1-999]b[1-999]",
                              "n[1][2][3][4][5][6][7][8][9]"}) {
    BOOST_TEST(!slurm::expand_hostlist(invalid), invalid);
  }
}

BOOST_AUTO_TEST_CASE(exclusive_key_overrides_oversubscribe) {
  const std::map<std::string, bool> expected_by_settings{{"Exclusive=NODE", true},
                                                         {"OverSubscribe=NO Exclusive=topo", true},
                                                         {"Exclusive=USER", false},
                                                         {"OverSubscribe=EXCLUSIVE", true},
                                                         {"OverSubscribe=EXCLUSIVE Exclusive=USER", true},
                                                         {"OverSubscribe=EXCLUSIVE Exclusive=NO", false}};
  for (const auto& [settings, expected] : expected_by_settings) {
    const SlurmFixture fixture("NodeName=a\nPartitionName=p Nodes=a " + settings);
    BOOST_TEST(fixture.catalog.partitions.at(0).exclusive == expected, settings);
  }
}

BOOST_AUTO_TEST_CASE(parser_accepts_mixed_case_crlf_includes_and_continuations) {
  const SlurmFixture fixture(
      "clustername=Lab AuthInfo=\"a=1\",\"b=2\"\r\n\r\ninclude conf.d/%c.conf # nodes\r\nPARTITIONNAME=all\tnodes = "
      "\"ALL\" default=yes\r\n",
      {{"conf.d/lab.conf", "\xEF\xBB\xBFNodeName=DEFAULT Procs=4 RealMemory=1000\nInclude more.conf\n"},
       {"conf.d/more.conf",
        "NodeName=DEFAULT RealMemory=2000\nNodeName=a[1-2] \\ \r\n Feature=x\\#1,y\nNodeName=b CPUs=8"}});
  BOOST_TEST(get_node_type(fixture, "a2").cpus == Cpus{4});
  BOOST_TEST(get_node_type(fixture, "a2").memory == MiB{2000});
  BOOST_TEST(join(get_node_type(fixture, "a1").features, " ") == "x#1 y");
  BOOST_TEST(get_node_type(fixture, "b").cpus == Cpus{8});
  BOOST_TEST(fixture.check_fit("-N3") == Fit::fits);
  BOOST_TEST(fixture.check_fit("-N4") == Fit::never);
}

BOOST_AUTO_TEST_CASE(cpus_follow_slurms_rules_for_topology_and_specialisation) {
  const SlurmFixture fixture(R"(NodeName=DEFAULT Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=1000
                          NodeName=threads
                          NodeName=cores CPUs=8
                          NodeName=wrong CPUs=5
                          NodeName=counted CoreSpecCount=2
                          NodeName=listed CPUSpecList=0-2
                          NodeName=boards Boards=2 SocketsPerBoard=2)");
  const std::map<std::string, int> expected{{"threads", 16}, {"cores", 8},   {"wrong", 16},
                                            {"counted", 12}, {"listed", 12}, {"boards", 32}};
  for (const auto& [node, cpus] : expected) BOOST_TEST(get_node_type(fixture, node).cpus == Cpus{cpus}, node);
}

BOOST_AUTO_TEST_CASE(node_sets_select_by_name_and_by_feature) {
  const SlurmFixture fixture(R"(NodeName=a[1-3] RealMemory=10 Features=fast
                          NodeName=b[1-3] RealMemory=10
                          NodeSet=quick Feature=fast
                          NodeSet=two Nodes=b[1-2]
                          PartitionName=DEFAULT MaxTime=1:00:00
                          PartitionName=first Nodes=quick Default=YES
                          PartitionName=last Nodes=quick,two,a1 Default=YES)");
  BOOST_TEST(fixture.check_fit("-N5") == Fit::fits);
  BOOST_TEST(fixture.check_fit("-N6") == Fit::never);
  BOOST_TEST(fixture.check_fit("-p first -N4") == Fit::never);
  BOOST_TEST(fixture.check_fit("-t 61") == Fit::never);
}

BOOST_AUTO_TEST_CASE(gres_types_come_from_gres_conf_or_are_unknown) {
  const std::string conf =
      "NodeName=g RealMemory=10 Gres=gpu:3,nvme:no_consume:1K\nPartitionName=p Nodes=g Default=YES";
  const SlurmFixture typed(
      conf, {{"gres.conf", "NodeName=g Name=gpu Type=t4 File=/dev/nvidia[0-1]\nName=gpu Type=l4 File=/dev/nvidia2"}});
  BOOST_TEST(typed.check_fit("--gres=gpu:t4:2,nvme:1024") == Fit::fits);
  BOOST_TEST(typed.check_fit("--gres=gpu:l4:2") == Fit::never);
  BOOST_TEST(typed.check_fit("--gres=nvme:2K") == Fit::never);
  for (const FileContents& files : {FileContents{}, FileContents{{"gres.conf", "AutoDetect=nvml"}}}) {
    BOOST_TEST(SlurmFixture(conf, files).check_fit("--gres=gpu:h100:3") == Fit::fits);
    BOOST_TEST(SlurmFixture(conf, files).check_fit("--gres=gpu:h100:4") == Fit::never);
  }
}

BOOST_AUTO_TEST_CASE(dynamic_nodes_and_limit_overrides_make_fit_unknown) {
  const std::string conf =
      "NodeName=n[1-2] CPUs=4 RealMemory=10\nPartitionName=p Nodes=ALL Default=YES MaxTime=5 MaxNodes=1\n";
  BOOST_TEST(SlurmFixture(conf + "MaxNodeCount=100").check_fit("-c8") == Fit::unknown);
  BOOST_TEST(SlurmFixture(conf + "NodeFeaturesPlugins=helpers").check_fit("-C new") == Fit::unknown);
  BOOST_TEST(SlurmFixture(conf).check_fit("-p other -c8") == Fit::unknown);
  BOOST_TEST(SlurmFixture(conf).check_fit("-p p --reservation=r -t 10") == Fit::unknown);
  const SlurmFixture with_qos(conf + "AccountingStorageType=accounting_storage/slurmdbd");
  BOOST_TEST(with_qos.check_fit("-t 10") == Fit::unknown);
  BOOST_TEST(with_qos.check_fit("-N2") == Fit::unknown);
  BOOST_TEST(with_qos.check_fit("-N3") == Fit::never);
}

BOOST_AUTO_TEST_CASE(errors_name_the_file_and_line) {
  BOOST_TEST(contains_text(capture_conf_error("\nNodeName=a RealMemory=4G"),
                           "slurm.conf:3: realmemory=4G: expected a whole number"));
  BOOST_TEST(contains_text(capture_conf_error("My cluster"), "slurm.conf:2: expected Key=Value"));
  BOOST_TEST(contains_text(capture_conf_error("NodeName=a\nPartitionName=p Nodes=b"),
                           "slurm.conf:3: no NodeName or NodeSet line defines \"b\""));
  BOOST_TEST(contains_text(capture_conf_error("Include gone.conf"), "slurm.conf:2: gone.conf: no such file"));
  BOOST_TEST(contains_text(capture_conf_error("Include loop", {{"loop", "Include loop"}}),
                           "loop:1: Include exceeds the limit of 16 nesting levels"));
}

BOOST_AUTO_TEST_CASE(cr_line_endings_are_an_error) {
  BOOST_TEST(
      contains_text(capture_conf_error("Include n", {{"n", "# nodes\rNodeName=a\r"}}), "n:1: lines end in a bare CR"));
}

BOOST_AUTO_TEST_CASE(input_that_expands_past_a_limit_is_an_error) {
  BOOST_TEST(contains_text(capture_conf_error(repeat_text("Include x\n", 65), {{"x", std::string(1 << 20, '#')}}),
                           "limit of 64 MiB"));
  BOOST_TEST(contains_text(capture_conf_error(repeat_text("Include x\n", 301), {{"x", repeat_text("a=\n", 1000)}}),
                           "300000 lines"));
  BOOST_TEST(contains_text(
      capture_conf_error("NodeName=DEFAULT Features=" + std::string(1 << 20, 'x') + repeat_text("\nNodeName=a", 65)),
      "with DEFAULT lines applied"));
  BOOST_TEST(contains_text(capture_conf_error("NodeName=a", {{"gres.conf", repeat_text("Name=gpu\n", 4097)}}),
                           "gres.conf:4097: more than 4096 lines"));
  BOOST_TEST(contains_text(capture_conf_error("NodeName=n[1-9999]\nPartitionName=p Nodes=" + repeat_text("ALL,", 2000)),
                           "slurm.conf:3: more than 16777216 node references"));
}

BOOST_AUTO_TEST_SUITE_END()
