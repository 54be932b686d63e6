#include "core/annotations/original_request.hpp"

#include "support/checks.hpp"

using namespace snugjob;

BOOST_AUTO_TEST_SUITE(original_request)

const Stamp lowered_stamp{.requested_memory = MemoryRequest{MiB{1000}, Per::cpu},
                          .granted_memory = MiB{900},
                          .previous_memory = MiB{700},
                          .requested_cpus = Cpus{8},
                          .granted_cpus = Cpus{3}};

BOOST_AUTO_TEST_CASE(original_request_has_memory_and_cpus_of_stamp) {
  const Request lowered{.task_count = 2, .cpus_per_task = Cpus{3}, .memory = MemoryRequest{MiB{900}, Per::cpu}};
  BOOST_TEST(get_total_memory(lowered) == MiB{5400});
  BOOST_TEST(get_total_memory(get_original_request(lowered, lowered_stamp)) == MiB{16000});
}

BOOST_AUTO_TEST_CASE(full_per_cpu_request_keeps_total_with_lowered_cpus) {
  BOOST_TEST((get_full_memory_request(lowered_stamp) == MemoryRequest{MiB{2667}, Per::cpu}));
}

BOOST_AUTO_TEST_CASE(only_amount_that_snugjob_did_not_set_is_an_edit) {
  BOOST_TEST(!was_edited_by_owner({MiB{900}, Per::cpu}, lowered_stamp));
  BOOST_TEST(!was_edited_by_owner({MiB{700}, Per::cpu}, lowered_stamp));
  BOOST_TEST(!was_edited_by_owner({MiB{2700}, Per::job}, lowered_stamp));
  BOOST_TEST(was_edited_by_owner({MiB{1000}, Per::cpu}, lowered_stamp));
}

BOOST_AUTO_TEST_SUITE_END()
