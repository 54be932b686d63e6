// Fuzzes the parsers for the output of LSF's commands, resource connector templates, the snapshot and the cache.

#include "base/strings.hpp"
#include "fuzzing.hpp"
#include "lsf/bjobs.hpp"
#include "lsf/cluster_snapshot.hpp"
#include "lsf/host_list.hpp"
#include "lsf/templates.hpp"
#include "site/lsf_catalog_cache.hpp"
#include "state/host_claims.hpp"

using namespace snugjob;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const std::string text(data, size);
  lsf::parse_bjobs(text);
  parse_host_claim(text + " #" + std::to_string(hash_fnv1a(text)));
  const std::vector<lsf::Queue> queues = lsf::parse_queues(text, 1);
  lsf::parse_queue_snapshot(text);
  parse_lsf_catalog_cache(text, "");
  lsf::parse_queue_snapshot(lsf::format_queue_snapshot({.queues = queues}));
  lsf::assign_queues({{.nodes = {"a"}}}, queues, lsf::parse_host_groups(text));
  fuzzing::run_allowing_errors([&] {
    const auto [lshosts, rest] = split_once(text, '~');
    const auto bhosts = rest.empty() ? std::nullopt : std::optional(lsf::Listing{"bhosts", std::string(rest)});
    const auto types = text.starts_with('{') ? parse_lsf_templates("templates", text)
                                             : lsf::read_hosts({"lshosts", std::string(lshosts)}, bhosts);
    parse_lsf_catalog_cache(format_lsf_catalog_cache(lsf::isolate_hosts(types, {"a"}), ""), "");
  });
  return 0;
}
