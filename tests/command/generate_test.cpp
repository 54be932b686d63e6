// Tests `snugjob generate`.
#include <format>

#include "cloud/derating.hpp"
#include "core/fit/fit.hpp"
#include "lsf/templates.hpp"
#include "os/file.hpp"
#include "site/catalog_loader.hpp"
#include "support/csv_tables.hpp"
#include "support/fake_http_server.hpp"

using namespace snugjob;
using namespace snugjob::testing;

struct GenerateFixture : TestDirectory {
  std::string catalog = write_file(
      "aws.json",
      make_aws_listing({make_aws_type("c5.xlarge", 4, 8192), make_aws_type("c5.2xlarge", 8, 16384),
                        make_aws_type("c5.12xlarge", 48, 98304), make_aws_type("c5.24xlarge", 96, 196608),
                        make_aws_type("m6i.8xlarge", 32, 131072), make_aws_type("m6g.large", 2, 8192),
                        make_aws_type("g4dn.12xlarge", 48, 196608, R"(, "InstanceStorageInfo": {"TotalSizeInGB": 900},
                                                 "GpuInfo": {"Gpus": [{"Name": "T4", "Count": 4}]})")}));

  [[nodiscard]] ProcessResult run_generate(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"generate", catalog});
    return run_snugjob(std::move(arguments));
  }
  [[nodiscard]] std::string generate_output(std::vector<std::string> arguments) const {
    return require_success(run_generate(std::move(arguments)));
  }

  [[nodiscard]] std::string get_cell(const std::string& type, std::string_view column,
                                     std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.end(), {"--format", "csv"});
    return read_column(generate_output(std::move(arguments)), column).at(type);
  }
  std::string get_measured_memory(const std::string& type, std::string_view report) {
    return get_cell(type, "real_memory_mib", {"--measured", write_file("report", report), "--margin", "0"});
  }
  Catalog load_generated_catalog(std::vector<std::string> arguments) {
    const std::string conf =
        "SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU_Memory\n" + generate_output(std::move(arguments));
    return load_catalog({.slurm_conf = write_file("slurm.conf", conf)}, Scheduler::slurm);
  }
};

BOOST_FIXTURE_TEST_SUITE(generate_command, GenerateFixture)

BOOST_AUTO_TEST_CASE(node_line_has_all_fields) {
  const std::string conf = generate_output({"--type", "g4dn.12xlarge:3"});
  BOOST_TEST(contains_text(
      conf, std::format("NodeName=g4dn-12xlarge-[1-3] CPUs=48 Sockets=1 CoresPerSocket=24 ThreadsPerCore=2 "
                        "RealMemory={} MemSpecLimit=512 TmpDisk=832428 Gres=gpu:t4:4 "
                        "Features=g4dn.12xlarge,x86_64,gpu Weight=1 State=CLOUD\n",
                        estimate_usable_memory("g4dn.12xlarge", MiB{196608}).value)));
  BOOST_TEST(contains_text(conf, "NodeSet=g4dn_12xlarge_nodes Nodes=g4dn-12xlarge-[1-3]\n"));
  BOOST_TEST(contains_text(generate_output({"--format", "gres"}),
                           "NodeName=g4dn-12xlarge-1 Name=gpu Type=t4 File=/dev/nvidia[0-3]\n"));
  BOOST_TEST(get_cell("c5.24xlarge", "sockets") == "2");
}

BOOST_AUTO_TEST_CASE(no_smt_halves_cpus_and_larger_jobs_do_not_fit) {
  const Request wide_request{.max_nodes = 1, .cpus_per_task = Cpus{24}};
  BOOST_TEST(contains_text(generate_output({"--type", "m6i.8xlarge"}),
                           "CPUs=32 Sockets=1 CoresPerSocket=16 ThreadsPerCore=2"));
  BOOST_TEST(check_fit(wide_request, load_generated_catalog({"--type", "m6i.8xlarge"})) == Fit::fits);
  BOOST_TEST(contains_text(generate_output({"--type", "m6i.8xlarge", "--no-smt"}),
                           "CPUs=16 Sockets=1 CoresPerSocket=16 ThreadsPerCore=1"));
  BOOST_TEST(check_fit(wide_request, load_generated_catalog({"--type", "m6i.8xlarge", "--no-smt"})) == Fit::never);
}

BOOST_AUTO_TEST_CASE(default_memory_per_cpu_allows_all_cpus_of_every_node) {
  const Catalog loaded = load_generated_catalog({});
  BOOST_TEST_REQUIRE(loaded.partitions.size() == 2U);  // ARM types get a separate partition
  for (const Partition& partition : loaded.partitions) {
    for (const std::size_t index : partition.type_indices) {
      const NodeType& type = loaded.types[index];
      BOOST_TEST(partition.default_memory.value_or(MemoryRequest{type.memory}).amount * type.cpus.value <= type.memory);
    }
  }
}

BOOST_AUTO_TEST_CASE(tmp_disk_is_instance_storage_else_root_volume_else_unset) {
  BOOST_TEST(get_cell("c5.xlarge", "tmp_disk_mib") == "");
  BOOST_TEST(get_cell("c5.xlarge", "tmp_disk_mib", {"--root-volume", "100GiB"}) == "98048");
  BOOST_TEST(get_cell("g4dn.12xlarge", "tmp_disk_mib", {"--root-volume", "100GiB"}) == "832428");
  BOOST_TEST(get_cell("g4dn.12xlarge", "tmp_disk_mib", {"--no-instance-storage"}) == "");
}

BOOST_AUTO_TEST_CASE(weight_is_ordered_by_price_if_known_else_by_size) {
  BOOST_TEST(get_cell("c5.24xlarge", "weight") < get_cell("g4dn.12xlarge", "weight"));
  catalog = write_file("own.json", R"([{"name": "expensive", "cpus": 1, "memory": 1000, "price": 2},
                                  {"name": "cheap", "cpus": 8, "memory": 8000, "price": 1}])");
  BOOST_TEST(get_cell("cheap", "weight") < get_cell("expensive", "weight"));
  BOOST_TEST(get_cell("cheap", "real_memory_mib") == "8000");
  BOOST_TEST(get_cell("cheap", "mem_spec_limit_mib") == "0");
}

BOOST_AUTO_TEST_CASE(measurement_minus_boot_variation_overrides_estimate) {
  const std::vector<std::string> arguments{"--measured",
                                           "c5.12xlarge=" + write_file("c", "NodeName=ip-10 RealMemory=94256\n")};
  BOOST_TEST(get_cell("c5.12xlarge", "real_memory_mib", arguments) == "93219");
  BOOST_TEST(contains_text(get_cell("c5.12xlarge", "source", arguments), "measured as 94256 MiB (c:1)"));
  BOOST_TEST(contains_text(get_cell("c5.xlarge", "source", arguments), "estimate"));
}

BOOST_AUTO_TEST_CASE(minimum_meminfo_sample_is_rounded_down_to_mib) {
  const auto samples = write_file("meminfo", "MemTotal:  8160000 kB\nMemFree: 1 kB\nMemTotal:\u00a0 8150900 kB\r\n");
  BOOST_TEST(get_cell("c5.xlarge", "real_memory_mib",
                      {"--type", "c5.xlarge", "--measured", samples, "--margin", "0"}) == "7959");
}

BOOST_AUTO_TEST_CASE(slurmctld_low_memory_errors_are_matched_to_types_by_host_name) {
  const auto log =
      "[2021-10-01T10:00:00.000] error: Node queue-dy-c512xlarge-1 has low real_memory size (90000 < 94992)\n"
      "[2023-10-01T10:00:00.000] debug:  Node c5-2xlarge-7 has low real_memory size (14000 / 16000) < 90.00%\n"
      "[2023-10-01T10:00:00.000] error: Setting node c5-xlarge-2 state to INVAL with reason:Low RealMemory "
      "(reported:7000 < 100.00% of configured:8000)\n";
  BOOST_TEST(get_measured_memory("c5.12xlarge", log) == "90000");
  BOOST_TEST(get_measured_memory("c5.2xlarge", log) == "14000");
  BOOST_TEST(get_measured_memory("c5.xlarge", log) == "7000");
}

BOOST_AUTO_TEST_CASE(no_break_spaces_separate_the_fields_of_a_measurement) {
  BOOST_TEST(get_measured_memory("c5.xlarge", "NodeName=c5-xlarge-1\u00a0CPUs=4\u00a0RealMemory=7100") == "7100");
  BOOST_TEST(get_measured_memory("c5.xlarge", "Node\u00a0c5-xlarge-1 has low\u00a0real_memory size (7000 < 8000)") ==
             "7000");
}

BOOST_AUTO_TEST_CASE(drained_azure_node_uses_its_reported_memory) {
  catalog =
      write_file("azure.json", R"([{"name": "Standard_HB120rs_v3", "numberOfCores": 120, "memoryInMB": 466944}])");
  BOOST_TEST(get_measured_memory("Standard_HB120rs_v3",
                                 "error: Node hpc-pg0-1 has low real_memory size (435161 < 443596)") == "435161");
}

BOOST_AUTO_TEST_CASE(configured_real_memory_is_used_only_if_verified_or_below_estimate) {
  const auto get_memory_from_scontrol = [&](int memory_mib, std::string_view extra_fields) {
    return get_measured_memory("c5.xlarge",
                               std::format("NodeName=n1 CPUTot=4\n AvailableFeatures=c5.xlarge\n RealMemory={}\n {}\n",
                                           memory_mib, extra_fields));
  };
  const std::string estimate = get_cell("c5.xlarge", "real_memory_mib");
  BOOST_TEST(get_memory_from_scontrol(7600, "State=IDLE") == "7600");
  BOOST_TEST(get_memory_from_scontrol(8192, "State=IDLE+CLOUD") == estimate);
  BOOST_TEST(get_memory_from_scontrol(7000, "State=IDLE+CLOUD") == "7000");
  BOOST_TEST(get_memory_from_scontrol(8192, "State=UNKNOWN SlurmdStartTime=None") == estimate);
  BOOST_TEST(get_memory_from_scontrol(
                 8192, "State=IDLE+INVALID_REG\n Reason=Low RealMemory (reported:7500 < 100.00% of configured:8192)") ==
             "7500");
}

BOOST_AUTO_TEST_CASE(unassignable_or_malformed_measurement_is_an_error) {
  BOOST_TEST(contains_text(run_generate({"--measured", write_file("m", "MemTotal: 8150900 kB")}).errors, "TYPE=FILE"));
  BOOST_TEST(run_generate({"--type", "c5.24xlarge", "--measured", get_path("m")}).status == 2);
  BOOST_TEST(
      contains_text(run_generate({"--measured", write_file("m", "MemTotal: 2 kB\rMemTotal: 1 kB")}).errors, "bare CR"));
}

BOOST_AUTO_TEST_CASE(round_request_that_requires_larger_type_is_reported) {
  BOOST_TEST(contains_text(generate_output({}), "--mem=8G does not fit here and needs the likes of c5.2xlarge"));
  const Request round_request{.memory = MemoryRequest{gibibytes(8)}};
  BOOST_TEST(check_fit(round_request, load_generated_catalog({"--type", "c5.xlarge"})) == Fit::never);
  BOOST_TEST(check_fit(round_request,
                       load_generated_catalog({"--type", "c5.xlarge", "--node-reg-mem-percent", "75"})) == Fit::fits);
  BOOST_TEST(get_cell("c5.xlarge", "real_memory_mib", {"--node-reg-mem-percent", "75"}) == "8192");
}

BOOST_AUTO_TEST_CASE(lsf_templates_load_as_catalog) {
  const auto types = parse_lsf_templates("t.json", generate_output({"--type", "g4dn.12xlarge:3", "--format", "lsf"}));
  BOOST_TEST_REQUIRE(types.size() == 1U);
  BOOST_TEST(types[0].count == 3);
  BOOST_TEST(types[0].cpus == Cpus{48});
  BOOST_TEST(types[0].memory == estimate_usable_memory("g4dn.12xlarge", MiB{196608}) - MiB{512});
  BOOST_TEST(types[0].gres.at(0).count == 4);
}

BOOST_AUTO_TEST_CASE(check_prints_diff_and_does_not_write) {
  const std::string file = get_path("nodes.conf");
  BOOST_TEST(generate_output({"--type", "c5.xlarge:2", "--type", "c5.2xlarge", "-o", file}) == "");
  BOOST_TEST(generate_output({"--type", "C5.2XLARGE", "--type", "c5.xlarge:2", "--check", file}) == "");
  const ProcessResult changed = run_generate({"--type", "c5.xlarge:3", "--check", file});
  BOOST_TEST(changed.status == 1);
  BOOST_TEST(contains_text(changed.output, "\n+NodeName=c5-xlarge-[1-3] "));
  BOOST_TEST(contains_text(run_generate({"--type", "c5.xlarg", "-o", file}).errors, "similar names: c5.xlarge"));
  BOOST_TEST(contains_text(read_file(file), "c5-xlarge-[1-2]"));
}

BOOST_AUTO_TEST_CASE(node_counts_are_read_from_plan) {
  const std::string conf =
      generate_output({"--plan", write_file("plan.csv", "instance_type,nodes\nc5.xlarge,7\nc5.2xlarge,0\n")});
  BOOST_TEST(contains_text(conf, "NodeName=c5-xlarge-[1-7] "));
  BOOST_TEST(!conf.contains("2xlarge"));
}

BOOST_AUTO_TEST_CASE(parallelcluster_resource_uses_minimum_of_its_instance_types) {
  const std::string cluster = write_file("cluster.yaml", R"(
Scheduling:
  SlurmQueues:
    - Name: q
      CapacityType: SPOT
      ComputeResources:
        - {Name: mixed, MaxCount: 3, Instances: [{InstanceType: c5.2xlarge}, {InstanceType: c5.xlarge}]}
        - {Name: cores, InstanceType: c5.2xlarge, DisableSimultaneousMultithreading: true, SchedulableMemory: 13000})");
  BOOST_TEST(get_cell("q-mixed", "real_memory_mib", {cluster}) == get_cell("c5.xlarge", "real_memory_mib"));
  BOOST_TEST(get_cell("q-cores", "real_memory_mib", {cluster}) == "13000");
  BOOST_TEST(contains_text(generate_output({cluster}), "NodeName=q-mixed-[1-3] CPUs=4 "));
  BOOST_TEST(contains_text(generate_output({cluster}), "NodeName=q-cores-[1-10] CPUs=4 "));
  BOOST_TEST(contains_text(run_snugjob({"generate", cluster}).errors, "after AWS's listing"));
}

BOOST_AUTO_TEST_CASE(type_names_cannot_inject_configuration_or_collide) {
  catalog = write_file("own.json",
                       R"([{"name": "a\nSlurmUser=x #\\", "cpus": 1, "memory": 9, "features": ["b State=DOWN"]}])");
  const std::string conf = generate_output({});
  BOOST_TEST(!conf.contains("\nSlurmUser"));
  BOOST_TEST(!conf.contains("State=DOWN"));
  catalog =
      write_file("own.json", R"([{"name": "a.b", "cpus": 1, "memory": 9}, {"name": "a_b", "cpus": 1, "memory": 9}])");
  BOOST_TEST(contains_text(run_generate({}).errors, R"(prefix "a-b" is also used by type)"));
}

BOOST_AUTO_TEST_CASE(generate_gives_same_output_for_url_and_stdin) {
  const std::string listing = make_aws_listing({make_aws_type("c5.large", 2, 4096)});
  const FakeHttpServer server({make_http_response("200 OK", listing)});
  const std::string conf = require_success(run_snugjob({"generate", server.url}));
  BOOST_TEST(contains_text(conf, "NodeName=c5-large-1 "));
  BOOST_TEST(conf == run_snugjob({"generate", "-"}, listing).output);
}

BOOST_AUTO_TEST_CASE(slurmd_output_alone_defines_nodes_on_premises) {
  const auto format_host = [](std::string_view host, int memory_mib, std::string_view suffix = "") {
    return std::format(
        "{0}: NodeName={0} CPUs=64 Boards=1 SocketsPerBoard=2 CoresPerSocket=16 ThreadsPerCore=2 "
        "RealMemory={1}{2}\n{0}: UpTime=0-01:01:57\n",
        host, memory_mib, suffix);
  };
  const std::string conf = require_success(run_snugjob(
      {"generate", "--margin", "1", "-", write_file("more.txt", format_host("n9", 200'000))},
      format_host("n10", 200'050) + format_host("n11", 400'000) + format_host("g1", 200'000, " Gres=gpu:a100:4")));
  BOOST_TEST(contains_text(
      conf, "NodeName=n[9-10] CPUs=64 Sockets=2 CoresPerSocket=16 ThreadsPerCore=2 RealMemory=198000 Weight=1\n"));
  BOOST_TEST(contains_text(conf, "RealMemory=396000 Weight=2\n"));
  BOOST_TEST(contains_text(conf, "RealMemory=198000 Gres=gpu:a100:4 Features=gpu Weight=3\n"));
  BOOST_TEST(contains_text(conf, "PartitionName=batch "));
  BOOST_TEST(load_catalog({.slurm_conf = write_file("slurm.conf", conf)}, Scheduler::slurm).type_index_by_node.size() ==
             4U);
  for (const std::string& text : {format_host("n[1-4]", 1000), std::string("NodeName=n1 CPUs=64 Boards=1\n")})
    BOOST_TEST(contains_text(run_snugjob({"generate", "-"}, text).errors, "standard input:1: "));
}

BOOST_AUTO_TEST_SUITE_END()
