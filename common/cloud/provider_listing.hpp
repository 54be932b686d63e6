// Parses the JSON instance type listings of the cloud providers' command-line tools and APIs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/job/node_type.hpp"
#include "formats/json.hpp"

namespace snugjob::provision {

// The NodeType attribute for the architecture that a listing states: "arm64" or "x86_64".
inline constexpr const char* architecture_attribute = "architecture";

struct Listing {
  std::vector<NodeType> types;  // may contain one duplicate per zone or region
  bool is_page = false;         // one page of an API response, so `types` may be empty
  bool has_next_page = false;
};

// Returns nullopt if the document is not from AWS, Google Cloud, Azure or OCI.
std::optional<Listing> read_cloud_listing(const JsonNode& root);

}  // namespace snugjob::provision
