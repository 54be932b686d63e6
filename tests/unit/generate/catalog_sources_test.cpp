// Tests the parsing of each catalog format.
#include "generate/catalog_sources.hpp"

#include <format>
#include <random>

#include "cloud/derating.hpp"
#include "generate/node_group.hpp"
#include "generate/parallelcluster.hpp"
#include "support/csv_tables.hpp"

using namespace snugjob;
using namespace snugjob::provision;
using namespace snugjob::testing;

namespace {

// Formats each warning, then each type as "NAME CPUS/ADVERTISED_MIB" followed by any scratch space and GPUs.
std::string summarize_catalog(std::string text) {
  std::vector<std::string> entries;
  const auto record_warning = [&](const std::string& message) { entries.push_back(message); };
  for (const NodeType& type : parse_catalog("list", std::move(text), record_warning)) {
    entries.push_back(
        std::format("{} {}/{}", type.name, type.cpus.value, type.advertised_memory.value_or(MiB{}).value));
    if (type.scratch) entries.back() += std::format(" disk {}", type.scratch->value);
    for (const Gres& gres : type.gres)
      entries.back() += std::format(" {} {}x{}", type.gpu.stack, gres.count, gres.type);
  }
  return join(entries, "; ");
}

}  // namespace

BOOST_AUTO_TEST_SUITE(catalogs)

BOOST_AUTO_TEST_CASE(aws_storage_is_decimal_and_fractional_gpu_is_one_device) {
  BOOST_TEST(summarize_catalog(make_aws_listing(
                 {make_aws_type("g6f.large", 2, 8192, R"(, "InstanceStorageInfo": {"TotalSizeInGB": 100},
                                     "GpuInfo": {"Gpus": [{"Name": "L4", "Count": 0}]})"),
                  make_aws_type("g4ad.xlarge", 4, 16384, R"(, "GpuInfo": {"Gpus": [
                                     {"Name": "Radeon Pro V520", "Manufacturer": "AMD", "Count": 1}]})")})) ==
             "g6f.large 2/8192 disk 95367 cuda 1xl4; g4ad.xlarge 4/16384 rocm 1xradeon_pro_v520");
}

BOOST_AUTO_TEST_CASE(google_types_are_read_from_flat_and_per_zone_listings) {
  const std::string type = R"({"name": "a2-highgpu-1g", "guestCpus": 12, "memoryMb": 87040,
      "accelerators": [{"guestAcceleratorType": "nvidia-tesla-a100", "guestAcceleratorCount": 1}]})";
  BOOST_TEST(summarize_catalog("[" + type + "]") == "a2-highgpu-1g 12/87040 cuda 1xa100");
  BOOST_TEST(summarize_catalog(R"({"items": {"zones/a": {"warning": {}}, "zones/b": {"machineTypes": [)" + type +
                               "]}}}") == "a2-highgpu-1g 12/87040 cuda 1xa100");
}

BOOST_AUTO_TEST_CASE(constrained_azure_size_uses_cpu_count_from_its_name) {
  BOOST_TEST(summarize_catalog(R"([{"name": "Standard_E64-32ds_v5", "numberOfCores": 64, "memoryInMb": 524288},
                        {"name": "Standard_D2_v2", "numberOfCores": 2, "memoryInMB": 7168, "resourceDiskSizeInMB": 100}])") ==
             "Standard_E64-32ds_v5 32/524288; Standard_D2_v2 2/7168 disk 100");
}

BOOST_AUTO_TEST_CASE(azure_skus_are_parsed_from_strings_and_other_resources_are_skipped) {
  BOOST_TEST(summarize_catalog(R"({"value": [{"resourceType": "disks", "name": "Premium_LRS"},
      {"resourceType": "VirtualMachines", "name": "Standard_ND96isr_H100_v5", "capabilities": [
        {"name": "vCPUs", "value": "96"}, {"name": "MemoryGB", "value": "218.75"}, {"name": "GPUs", "value": "12"}]}]})") ==
             "Standard_ND96isr_H100_v5 96/224000 cuda 8xh100");
}

BOOST_AUTO_TEST_CASE(oci_ocpu_is_two_cpus_except_on_a1_for_every_key_style) {
  BOOST_TEST(summarize_catalog(R"({"data": [
      {"shape": "VM.GPU2.1", "ocpus": 12.0, "memory-in-gbs": 72, "gpus": 1, "gpu-description": "NVIDIA® Tesla® P100"},
      {"shape": "VM.Standard.A1.Flex", "ocpus": 1, "memoryInGBs": 6.0, "gpus": null},
      {"shape": "VM.Standard.A2.Flex", "ocpus": 0.5, "memory_in_gbs": 6, "gpus": 2}]})") ==
             "VM.GPU2.1 24/73728 cuda 1xp100; VM.Standard.A1.Flex 1/6144; VM.Standard.A2.Flex 1/6144 cuda 2x");
}

BOOST_AUTO_TEST_CASE(arvados_and_native_formats_are_detected_by_content) {
  BOOST_TEST(summarize_catalog("\xEF\xBB\xBFInstanceTypes:\r\n  small: {VCPUs: 2, RAM: 2GiB}\r\n") == "small 2/2048");
  BOOST_TEST(summarize_catalog("// ours\n"
                               R"({"instance_types": [{"name": "fat", "cpus": 8, "memory": 100}]})") == "fat 8/0");
}

BOOST_AUTO_TEST_CASE(partial_listing_produces_warning) {
  BOOST_TEST(contains_text(
      summarize_catalog(R"({"NextToken": "x", "InstanceTypes": [)" + make_aws_type("t3.nano", 2, 512) + "]}"),
      "partial"));
  BOOST_TEST(contains_text(summarize_catalog(R"({"items": {}})"), "partial"));
}

BOOST_AUTO_TEST_CASE(duplicate_type_uses_minimum_memory) {
  TestDirectory directory;
  const auto types = read_catalogs(
      {directory.write_file("a", R"([{"name": "Standard_M8ms", "numberOfCores": 8, "memoryInMB": 2000}])"),
       directory.write_file("b", R"([{"name": "standard_m8ms", "numberOfCores": 8, "memoryInMB": 1900}])")},
      {});
  BOOST_TEST_REQUIRE(types.size() == 1U);
  BOOST_TEST(types[0].advertised_memory == MiB{1900});
}

BOOST_AUTO_TEST_CASE(invalid_input_is_reported_with_its_location) {
  const auto get_parse_error = [](const std::string& text) {
    return capture_error_message([&] { summarize_catalog(text); });
  };
  BOOST_TEST(contains_text(
      get_parse_error(make_aws_listing({make_aws_type("a1.large", 2, 1), make_aws_type("a1.xlarge", 0, 1)})),
      "list:2: InstanceTypes[1].VCpuInfo.DefaultVCpus"));
  BOOST_TEST(contains_text(get_parse_error(make_aws_listing({})), "lists no instance types"));
  BOOST_TEST(contains_text(get_parse_error(std::string("[\0]\0", 4)), "save it as UTF-8"));
  BOOST_TEST(contains_text(get_parse_error("[" + std::string(10'000'000, ',')), "limit of 10000000 values"));
  for (const char* text : {"", "NAME ZONE CPUS", R"({"Reservations": []})"})
    BOOST_TEST(contains_text(get_parse_error(text), "not a catalog"));
}

BOOST_AUTO_TEST_CASE(listed_architecture_overrides_the_type_name) {
  const auto get_architecture = [](const std::string& text) {
    return make_node_groups(parse_catalog("list", text, {}), {}, {}).front().architecture;
  };
  BOOST_TEST(get_architecture(R"([{"resourceType": "virtualMachines", "name": "Standard_ND128isr_NDR_GB200_v6",
      "capabilities": [{"name": "vCPUs", "value": "128"}, {"name": "MemoryGB", "value": "864"},
                       {"name": "CpuArchitectureType", "value": "Arm64"}]}])") == "arm64");
  BOOST_TEST(get_architecture(make_aws_type("p6e-gb200.36xlarge", 144, 983040,
                                            R"(, "ProcessorInfo": {"SupportedArchitectures": ["arm64"]})")) == "arm64");
  BOOST_TEST(get_architecture(R"({"name": "x9a-standard-4", "guestCpus": 4, "memoryMb": 16384,
                                  "architecture": "X86_64"})") == "x86_64");
}

BOOST_AUTO_TEST_CASE(google_local_ssd_size_depends_on_the_series) {
  for (const auto& [name, disk_gib] : std::map<std::string, std::int64_t>{{"c3-standard-8-lssd", 375},
                                                                          {"z3-highmem-88-highlssd", 3000},
                                                                          {"z3-highmem-192-highlssd-metal", 6000},
                                                                          {"c4-standard-288-lssd-metal", 3000},
                                                                          {"a4x-highgpu-4g", 3000}}) {
    const std::string record = std::format(
        R"({{"name": "{}", "guestCpus": 8, "memoryMb": 9000, "bundledLocalSsds": {{"partitionCount": 4}}}})", name);
    BOOST_TEST(parse_catalog("list", record, {}).front().scratch == gibibytes(4 * disk_gib), name);
  }
}

BOOST_AUTO_TEST_CASE(parallelcluster_types_without_smt_are_compared_by_cores) {
  for (const MiB memory : {gibibytes(32), gibibytes(128)}) {
    const std::vector<NodeType> types{{.name = "smt", .cpus = {32}, .memory = gibibytes(64), .threads_per_core = 2},
                                      {.name = "plain", .cpus = {16}, .memory = memory, .threads_per_core = 1}};
    const auto resources = read_compute_resources(
        "cluster.yaml",
        "SlurmQueues: [{Name: q, ComputeResources: [{Name: r, DisableSimultaneousMultithreading: true, "
        "Instances: [{InstanceType: smt}, {InstanceType: plain}]}]}]",
        types);
    BOOST_TEST(make_node_groups(resources, {}, {}).front().type.cpus == Cpus{16});
  }
}

BOOST_AUTO_TEST_CASE(round_request_advice_matches_linear_scan) {
  std::mt19937 random(3);
  std::vector<NodeType> types;
  for (int index = 0; index < 300; ++index) {
    NodeType& type = types.emplace_back(NodeType{.name = std::format("t{}", index), .count = random() % 5});
    type.cpus.value = std::uniform_int_distribution(1, 40)(random);
    type.advertised_memory = gibibytes(std::uniform_int_distribution(2, 200)(random));
    type.memory = estimate_usable_memory("", *type.advertised_memory);
    type.gres = {{"gpu", "", std::uniform_int_distribution(0, 2)(random)}};
    type.price = random() % 100;
  }
  const auto groups = make_node_groups(types, {}, {});
  for (const NodeGroup& group : groups) {
    const auto larger = std::ranges::find_if(groups, [&](const NodeGroup& other) {
      return other.type.memory >= group.type.advertised_memory && other.type.cpus >= group.type.cpus &&
             other.type.count != 0 && get_gpu_count(other.type) >= get_gpu_count(group.type);
    });
    BOOST_TEST(contains_text(group.advice, larger == groups.end() ? "here;" : " of " + larger->type.name + ";"));
  }
}

BOOST_AUTO_TEST_SUITE_END()
