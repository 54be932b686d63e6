// Tests the peak memory and the CPU profile computed from cgroup readings.

#include "guard/policy/meter.hpp"

#include "support/checks.hpp"

namespace snugjob::guard {
namespace {

MemoryReading make_reading(std::int64_t unreclaimable_mib, std::int64_t cache_mib, std::int64_t peak_charged_mib,
                           std::int64_t mapped_mib = 0) {
  return {.resident = mebibyte * unreclaimable_mib,
          .cache = mebibyte * cache_mib,
          .mapped_files = mebibyte * mapped_mib,
          .peak_charged = mebibyte * peak_charged_mib};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(meter)

BOOST_AUTO_TEST_CASE(peak_includes_spike_between_readings_and_excludes_cache) {
  PeakMeter meter;
  meter.add_reading(make_reading(10, 400, 410));
  BOOST_TEST(meter.get_peak() == MiB{10});
  meter.add_reading(make_reading(10, 400, 700));
  BOOST_TEST(meter.get_peak() == MiB{300});
  meter.add_reading(make_reading(10, 0, 700));
  BOOST_TEST(meter.get_peak() == MiB{300});
  BOOST_TEST(meter.get_mean() == MiB{10});
}

BOOST_AUTO_TEST_CASE(peak_includes_largest_process_minus_mapped_files) {
  PeakMeter meter;
  meter.add_reading(make_reading(10, 900, 910, 800));
  meter.add_process_size(mebibyte * 1000);
  BOOST_TEST(meter.get_peak() == MiB{200});
}

BOOST_AUTO_TEST_CASE(cpu_profile_is_mean_of_each_decile_in_ascending_order) {
  CpuMeter meter;
  BOOST_TEST(meter.compute_profile().empty());
  meter.add_sample(CpuTime(25), CpuTime(200));
  meter.add_sample(CpuTime(100), CpuTime(275));
  const std::vector<double> expected{1, 1, 1, 1, 1, 1, 1, 4.5, 8, 8};
  BOOST_TEST(meter.compute_profile() == expected, boost::test_tools::per_element());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace snugjob::guard
