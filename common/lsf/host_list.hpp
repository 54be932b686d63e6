// Parses the output of `lshosts -w` and `bhosts -w` into node types.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/job/node_type.hpp"

namespace snugjob::lsf {

struct Listing {
  std::string file;
  std::string text;
};

// Hosts with identical columns share a node type. Slot counts come only from `bhosts`, because they may differ from the
// processor count in either direction. A value that is not listed is `unbounded`.
std::vector<NodeType> read_hosts(const Listing& lshosts, const std::optional<Listing>& bhosts);

// Returns the hosts whose status in `bhosts` is unavailable or unreachable.
std::vector<std::string> find_down_hosts(const Listing& bhosts);

// Moves each of `hosts` into a node type of its own. The remaining hosts of a type are named after the first, as in
// "node01+41", and their host names are dropped. If a type's `count` is set, its `nodes` may omit all of the remaining
// hosts except that first one.
std::vector<NodeType> isolate_hosts(std::vector<NodeType> types, const std::vector<std::string>& hosts);

}  // namespace snugjob::lsf
