#include "core/annotations/stamp.hpp"

#include "core/annotations/original_request.hpp"
#include "support/checks.hpp"

using namespace snugjob;

BOOST_AUTO_TEST_SUITE(stamps)

const Stamp sample_stamp{.requested_memory = MemoryRequest{MiB{4096}, Per::cpu},
                         .granted_memory = MiB{900},
                         .requested_cpus = Cpus{8},
                         .granted_cpus = Cpus{3},
                         .limit_mode = LimitMode::lend,
                         .resizable = true,
                         .reason = Reason::lowered,
                         .hints = {"a|b, \"c\"\n$(d) 100%", 12, "gcc=12,x"}};

BOOST_AUTO_TEST_CASE(stamp_is_one_shell_safe_token_and_round_trips) {
  const std::string text = set_stamp("", sample_stamp);
  BOOST_TEST(text.find_first_of(" |\"'\n$") == std::string::npos);
  BOOST_TEST((find_stamp(text) == sample_stamp));
}

BOOST_AUTO_TEST_CASE(set_stamp_preserves_other_text) {
  const std::string field = set_stamp(set_stamp("{\"k\": 1}", {}) + " JS1:abc", sample_stamp);
  BOOST_TEST(field == "{\"k\": 1} " + set_stamp("", sample_stamp) + " JS1:abc");
  BOOST_TEST((find_stamp(field) == sample_stamp));
}

BOOST_AUTO_TEST_CASE(corrupt_or_newer_stamp_is_ignored) {
  for (const char* field : {"", "snugjob:2,mem=5/node", "snugjob:10,mem=5/node", "snugjob:1,mem=-5/node",
                            "snugjob:1,mem=5/rack", "snugjob:1,cpus=0"}) {
    BOOST_TEST(!find_stamp(field), field);
  }
}

BOOST_AUTO_TEST_CASE(requested_node_memory_uses_requested_cpu_count) {
  BOOST_TEST(get_requested_node_memory(sample_stamp, Cpus{4}) == gibibytes(32));
  BOOST_TEST(get_requested_node_memory({.requested_memory = MemoryRequest{MiB{100}, Per::cpu}}, Cpus{4}) == MiB{400});
}

BOOST_AUTO_TEST_SUITE_END()
