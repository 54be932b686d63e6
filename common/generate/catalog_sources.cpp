#include "generate/catalog_sources.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>

#include "base/strings.hpp"
#include "cloud/arvados.hpp"
#include "cloud/provider_listing.hpp"
#include "config/instance_types_section.hpp"
#include "formats/csv.hpp"
#include "formats/input_checks.hpp"
#include "formats/input_stream.hpp"
#include "generate/parallelcluster.hpp"
#include "generate/slurmd_hardware.hpp"
#include "http/http_client.hpp"

namespace snugjob::provision {
namespace {

// The largest known listing, `az vm list-skus` for all regions, is about 100 MB.
constexpr std::size_t max_catalog_bytes = std::size_t{256} << 20;

InputError make_unknown_catalog_error(const std::string& name) {
  return {name,
          "not a catalog. Expected the JSON of `aws ec2 describe-instance-types`, `gcloud compute machine-types list`, "
          "`az vm list-sizes`, `az vm list-skus` or `oci compute shape list`, Arvados' InstanceTypes, or snugjob's "
          "instance_types; or the output of `slurmd -C`"};
}

std::optional<JsonNode> find_native_instance_types(const JsonNode& root) {
  if (root.raw().isObject()) return root.find("instance_types");
  const Json::Value& first = root.raw()[0];
  return first.isObject() && first.isMember("cpus") ? std::optional(root) : std::nullopt;
}

Listing parse_listing(const std::string& name, std::string text) {
  check_utf8(name, text);
  const std::string_view first_char = trim(strip_bom(text)).substr(0, 1);
  if (first_char != "{" && first_char != "[" && first_char != "/") {
    if (!to_lowercase(text).contains("vcpus:")) throw make_unknown_catalog_error(name);
    return {read_arvados_types(name, text)};
  }
  const JsonDocument document(name, std::move(text));
  if (const auto native_types = find_native_instance_types(document.get_root()))
    return {read_instance_types(*native_types)};
  if (auto listing = read_cloud_listing(document.get_root())) return *std::move(listing);
  throw make_unknown_catalog_error(name);
}

}  // namespace

std::vector<NodeType> parse_catalog(const std::string& name, std::string text, const WarningCallback& report_warning) {
  Listing listing = parse_listing(name, std::move(text));
  if (listing.has_next_page)
    report_warning(name + ": partial listing: it has a next-page token, so the types of later pages are missing");
  if (listing.types.empty() && !listing.is_page) throw InputError(name, "lists no instance types");
  if (listing.types.empty()) report_warning(name + ": partial listing: this page has no instance types");
  return std::move(listing.types);
}

std::vector<NodeType> read_catalogs(const std::vector<std::string>& sources, const WarningCallback& report_warning) {
  std::vector<NodeType> types;
  std::map<std::string, std::size_t> index_by_name;
  SlurmdHardware slurmd_hardware;
  for (const std::string& source : sources) {
    InputStream input =
        is_url(source) ? InputStream(redact_url(source), fetch_url(source, {.max_response_bytes = max_catalog_bytes}))
                       : InputStream(source);
    std::string text = input.read_remaining(max_catalog_bytes);
    if (text.contains("SlurmQueues:")) {
      if (&source != &sources.back() || types.empty()) {
        throw InputError(
            input.name(),
            "a ParallelCluster configuration has only instance type names; pass it last, after AWS's listing");
      }
      return read_compute_resources(input.name(), text, types);
    }
    if (slurmd_hardware.add_output(input.name(), text)) continue;
    for (NodeType& type : parse_catalog(input.name(), std::move(text), report_warning)) {
      const auto [entry, is_new] = index_by_name.try_emplace(to_lowercase(type.name), types.size());
      if (is_new) {
        types.push_back(std::move(type));
      } else if (type.memory < types[entry->second].memory) {
        types[entry->second] = std::move(type);
      }
    }
  }
  types.append_range(slurmd_hardware.make_types());
  return types;
}

std::size_t find_type_index(const std::vector<NodeType>& types, std::string_view name) {
  constexpr std::size_t max_suggestions = 8;
  constexpr std::size_t max_prefix_length = 64;
  const auto found =
      std::ranges::find_if(types, [&](const NodeType& type) { return equals_ignore_case(type.name, name); });
  if (found != types.end()) return static_cast<std::size_t>(found - types.begin());

  std::vector<std::string> suggestions;
  for (std::string prefix = to_lowercase(name.substr(0, max_prefix_length)); suggestions.empty() && !prefix.empty();) {
    prefix.pop_back();
    for (const NodeType& type : types) {
      if (suggestions.size() < max_suggestions && to_lowercase(type.name).starts_with(prefix))
        suggestions.push_back(sanitize_text(type.name));
    }
  }
  throw InputError(
      std::format("unknown instance type \"{}\"; similar names: {}", sanitize_text(name), join(suggestions, ", ")));
}

TypeCount parse_type_count(std::string_view text) {
  const auto [name, count] = split_once(text, ':');
  if (!text.contains(":")) return {std::string(name)};
  const auto number = parse_integer(count);
  if (!(number >= 0)) throw InputError(sanitize_text(text), "expected NAME:COUNT, such as c5.large:10");
  return {std::string(name), number};
}

std::vector<NodeType> select_types(std::vector<NodeType> types, const std::vector<TypeCount>& requested) {
  if (requested.empty()) return types;
  std::map<std::size_t, NodeType> selected;
  for (const auto& [name, count] : requested) {
    const std::size_t index = find_type_index(types, name);
    NodeType& type = selected.try_emplace(index, types[index]).first->second;
    if (count) type.count = count;
  }
  types.clear();
  for (auto& [index, type] : selected) types.push_back(std::move(type));
  return types;
}

std::vector<TypeCount> read_plan(const std::string& path) {
  std::vector<TypeCount> counts;
  InputStream input(path);
  for (TableReader table(input, {"instance_type", "nodes"}); table.read_row();) {
    const double node_count = table.get_number(table.find_column("nodes")).value_or(0.5);
    if (node_count != std::floor(node_count))
      throw table.make_error(table.find_column("nodes"), "expected a whole number");
    counts.push_back({std::string(table.get_text(table.find_column("instance_type"))), std::llround(node_count)});
  }
  if (counts.empty()) throw InputError(input.name(), "the plan has no rows");
  return counts;
}

}  // namespace snugjob::provision
