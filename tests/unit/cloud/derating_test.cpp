#include "cloud/derating.hpp"

#include "config/config.hpp"
#include "support/checks.hpp"

using namespace snugjob;
using namespace snugjob::testing;

BOOST_AUTO_TEST_SUITE(derating)

BOOST_AUTO_TEST_CASE(estimate_does_not_exceed_the_memory_in_public_reports_of_drained_nodes) {
  BOOST_TEST(estimate_usable_memory("c5.12xlarge", MiB{98304}) <= MiB{94256});
  BOOST_TEST(estimate_usable_memory("c5.4xlarge", MiB{32768}) < MiB{30965});
  BOOST_TEST(estimate_usable_memory("Standard_HB120rs_v2", MiB{466944}) <= MiB{435161});
  BOOST_TEST(estimate_usable_memory("unheard-of", MiB{98304}) <= MiB{94256});
}

BOOST_AUTO_TEST_CASE(large_instance_of_a_known_provider_loses_less_than_four_percent) {
  for (const char* name : {"r7i.24xlarge", "r7i.metal-24xl", "Standard_E96s_v6", "n2-highmem-96"}) {
    BOOST_TEST(estimate_usable_memory(name, gibibytes(768)).to_double() > 0.96 * gibibytes(768).to_double(), name);
  }
}

BOOST_AUTO_TEST_CASE(coefficient_lookup_falls_back_from_family_to_platform_to_kind) {
  const auto get_group = [](std::string_view name) { return find_coefficients(classify_instance_type(name)).group; };
  BOOST_TEST(get_group("M7I-Flex.Large") == "aws m7i");
  BOOST_TEST(get_group("m7i.metal-24xl") == "aws m7i metal");
  BOOST_TEST(get_group("q7gz.large") == "aws generation 7g");
  BOOST_TEST(get_group("q19.large") == "aws virtual");
  BOOST_TEST(get_group("g19.xlarge") == "aws series g");
  BOOST_TEST(get_group("standard_e64-32ds_v5") == "azure e_ds_v5");
  BOOST_TEST(get_group("Standard_D4ps_v19") == "azure arm");
  BOOST_TEST(get_group("e2-micro") == "gcp e2");
  BOOST_TEST(get_group("n19-standard-4") == "gcp x86");
}

BOOST_AUTO_TEST_CASE(names_from_other_providers_are_classified_as_other) {
  for (const char* name : {"c3-8", "c5-large", "t3-small", "ecs.c6.large", "VM.Standard2.1", "fat", "standard_", ""}) {
    BOOST_TEST(classify_instance_type(name).cloud == Cloud::other, name);
  }
}

BOOST_AUTO_TEST_CASE(estimate_is_between_one_mib_and_the_advertised_size) {
  for (const char* name : {"vt1.3xlarge", "Standard_DC2as_v5", "t2a-standard-1", "other"}) {
    for (MiB size{1}; size < gibibytes(100'000); size = size * 2) {
      BOOST_TEST((estimate_usable_memory(name, size) >= MiB{1} && estimate_usable_memory(name, size) <= size),
                 name << ' ' << size.value);
    }
  }
}

BOOST_AUTO_TEST_CASE(default_estimate_subtracts_the_crash_kernel) {
  const auto get_crash_kernel_allowance = [](std::string_view name, MiB size) {
    return derate_memory(classify_instance_type(name), size, MiB{0}) - estimate_usable_memory(name, size);
  };
  BOOST_TEST(get_crash_kernel_allowance("t3.nano", MiB{512}) == MiB{0});
  BOOST_TEST(get_crash_kernel_allowance("m6i.large", gibibytes(8)) == MiB{256});
  BOOST_TEST(get_crash_kernel_allowance("m6g.8xlarge", gibibytes(128)) == MiB{576});
}

BOOST_AUTO_TEST_CASE(confidential_vm_estimate_subtracts_the_bounce_buffer) {
  BOOST_TEST(estimate_usable_memory("Standard_DC8as_v5", gibibytes(32)) + MiB{1000} <=
             estimate_usable_memory("Standard_D8as_v5", gibibytes(32)));
}

BOOST_AUTO_TEST_CASE(advertised_memory_of_a_configured_type_is_derated) {
  const Config config = parse_config("c.json", R"({"instance_types": [
      {"name": "big", "provider_type": "c5.12xlarge", "cpus": 48, "advertised_memory": "96GiB"}]})");
  BOOST_TEST(config.instance_types.at(0).memory == estimate_usable_memory("c5.12xlarge", gibibytes(96)));
  const auto conflicting_config =
      R"({"instance_types": [{"name": "a", "cpus": 1, "memory": 1, "advertised_memory": 2}]})";
  BOOST_TEST(contains_text(capture_error_message([&] { parse_config("c.json", conflicting_config); }),
                           "cannot be combined with"));
}

BOOST_AUTO_TEST_SUITE_END()
