#include "cloud/arvados.hpp"

#include "cloud/derating.hpp"
#include "config/config.hpp"
#include "core/fit/fit.hpp"
#include "support/csv_tables.hpp"

using namespace snugjob;
using namespace snugjob::testing;

namespace {

constexpr const char* arvados_cluster = R"(
Clusters:
  zzzzz:
    Containers: {ReserveExtraRAM: 1GiB}
    InstanceTypes:
      plain: &plain {ProviderType: m5.xlarge, VCPUs: 4, RAM: 16GiB, IncludedScratch: 10GiB, AddedScratch: 20GiB, Price: 0.2}
      spot: {<<: *plain, Preemptible: true, Price: 0.1}
      old:
        VCPUs: 4
        RAM: 16G
        Price: 0.5
        CUDA: {DriverVersion: "11.0", HardwareCapability: "7.5", DeviceCount: 1}
      new:
        VCPUs: 8
        RAM: 64GiB
        Price: 2
        GPU: {Stack: cuda, DriverVersion: "12.4", HardwareTarget: "9.0", DeviceCount: 2, VRAM: 80GiB}
      amd:
        VCPUs: 8
        RAM: 64GiB
        Price: 1
        GPU: {Stack: rocm, DriverVersion: "6.2", HardwareTarget: gfx1100, DeviceCount: 1, VRAM: 16GiB}
)";

std::string format_fitting_types(const Request& request) {
  const Catalog catalog(read_arvados_types("config.yml", arvados_cluster));
  std::vector<std::string> names;
  for (const NodeType* type : find_fitting_types(request, catalog)) names.push_back(type->name);
  return join(names, " ");
}

Request make_gpu_request(std::int64_t count, GpuTraits traits) {
  return {.gres = {{{"gpu", "", count}}}, .gpu = std::move(traits)};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(arvados)

BOOST_AUTO_TEST_CASE(memory_is_derated_by_provider_type_and_reduced_by_reserved_ram) {
  const MiB usable = estimate_usable_memory("m5.xlarge", gibibytes(16)) - gibibytes(1);
  BOOST_TEST(format_fitting_types({.memory = MemoryRequest{usable}}) == "spot plain amd new");
  BOOST_TEST(format_fitting_types({.memory = MemoryRequest{usable + MiB{1}}}) == "amd new");
}

BOOST_AUTO_TEST_CASE(scratch_is_the_sum_of_included_and_added_scratch) {
  BOOST_TEST(format_fitting_types({.scratch = gibibytes(30), .preemptible = true}) == "spot");
  BOOST_TEST(format_fitting_types({.scratch = gibibytes(31), .preemptible = true}) == "");
}

BOOST_AUTO_TEST_CASE(gpu_and_cuda_blocks_are_matched_by_count_stack_memory_driver_and_target) {
  BOOST_TEST(format_fitting_types(make_gpu_request(1, {})) == "old amd new");
  BOOST_TEST(format_fitting_types(make_gpu_request(2, {})) == "new");
  BOOST_TEST(format_fitting_types(make_gpu_request(1, {.stack = "cuda", .targets = {"7.0"}})) == "old new");
  BOOST_TEST(format_fitting_types(make_gpu_request(1, {.stack = "cuda", .targets = {"8.0"}})) == "new");
  BOOST_TEST(format_fitting_types(make_gpu_request(1, {.stack = "cuda", .driver = "11.10"})) == "new");
  BOOST_TEST(format_fitting_types(make_gpu_request(1, {.stack = "rocm", .targets = {"gfx1100"}})) == "amd");
  BOOST_TEST(format_fitting_types(make_gpu_request(1, {.stack = "rocm", .memory = gibibytes(17)})) == "");
}

BOOST_AUTO_TEST_CASE(sizes_follow_arvados_unit_rules) {
  const auto parse_advertised_memory = [](const std::string& ram) {
    return read_arvados_types("a.yml", "instancetypes: {a: {vcpus: 1, ram: " + ram + "}}").at(0).advertised_memory;
  };
  BOOST_TEST(parse_advertised_memory("4GiB") == MiB{4096});
  BOOST_TEST(parse_advertised_memory("4Gi") == MiB{4096});
  BOOST_TEST(parse_advertised_memory("4G") == MiB{3814});
  BOOST_TEST(parse_advertised_memory("4294967296") == MiB{4096});
}

BOOST_AUTO_TEST_CASE(configuration_sets_the_file_and_overrides_reserve_extra_ram) {
  TestDirectory directory;
  directory.write_file("config.yml", arvados_cluster);
  const Config config =
      load_config(directory.write_file("c.json", R"({"arvados": {"file": "config.yml", "reserve_extra_ram": 0}})"));
  BOOST_TEST(config.instance_types.at(0).memory == estimate_usable_memory("m5.xlarge", gibibytes(16)));
}

BOOST_AUTO_TEST_CASE(parse_errors_report_the_cause_and_line_number) {
  const auto get_parse_error = [](const std::string& yaml) {
    return capture_error_message([&] { read_arvados_types("a.yml", yaml); });
  };
  BOOST_TEST(contains_text(get_parse_error("InstanceTypes:\n  a:\n    VCPUs: 2\n    RAM: lots\n"),
                           "a.yml:4: RAM: expected a size"));
  BOOST_TEST(contains_text(get_parse_error("InstanceTypes:\n  a: {VCPUs: 2, RAM: 4096}\n"),
                           "a.yml:2: a: expected VCPUs, and RAM with its unit"));
  BOOST_TEST(contains_text(get_parse_error("InstanceTypes:\n  a: &a {<<: *a}\n"), "a.yml:2"));
  BOOST_TEST(contains_text(get_parse_error("Clusters: {a: {}, b: {}}"), "exactly one cluster"));
  BOOST_TEST(contains_text(get_parse_error(std::string(100'000, '[')), "a.yml:1: nested"));
  BOOST_TEST(contains_text(get_parse_error(std::string(1'000'001, '[')), "limit of 1000000 values"));
  BOOST_TEST(contains_text(get_parse_error("InstanceTypes:\n\ta:\n\t\tVCPUs: 2\n"), "indent with spaces"));
  BOOST_TEST(contains_text(get_parse_error("InstanceTypes:\r  a:\r    VCPUs: 2\r"), "bare CR"));
  BOOST_TEST(contains_text(
      get_parse_error("a: &a " + std::string(99999, 'x') + "\nb: [" + repeat_text("*a,", 999) + "]"), "aliases"));
}

BOOST_AUTO_TEST_CASE(first_map_takes_precedence_in_a_yaml_merge) {
  const auto types =
      read_arvados_types("a.yml", "x: &x {VCPUs: 2}\ny: &y {VCPUs: 4, RAM: 8GiB}\nInstanceTypes: {a: {<<: [*x, *y]}}");
  BOOST_TEST(types.at(0).cpus == Cpus{2});
  BOOST_TEST(types.at(0).advertised_memory == gibibytes(8));
}

BOOST_AUTO_TEST_SUITE_END()
