#include "lsf/templates.hpp"

#include "base/strings.hpp"
#include "formats/json.hpp"

namespace snugjob {
namespace {

// Accepts both quoted and unquoted numbers, since providers write either.
std::int64_t parse_template_number(const JsonNode& node) {
  const auto number = node.is_string() ? parse_double(trim(node.get_string())) : node.get_number(0, unbounded);
  if (number && *number >= 0 && *number <= unbounded) return static_cast<std::int64_t>(*number);
  throw node.make_error("expected a non-negative number");
}

// ["Numeric", "4"], ["String", "X86_64"] or ["Boolean", "1"]
void read_template_attribute(const std::string& name, const JsonNode& attribute, NodeType& type) {
  const std::vector<JsonNode> pair = attribute.get_items();
  if (pair.size() != 2) throw attribute.make_error("expected a kind and a value, such as [\"Numeric\", \"4\"]");
  const std::string kind = to_lowercase(pair[0].get_string());
  if (kind == "boolean") {
    const bool is_set = pair[1].is_bool() ? pair[1].get_bool() : parse_template_number(pair[1]) != 0;
    if (is_set) type.features.push_back(name.substr(name.starts_with('!') ? 1 : 0));
  } else if (name == "mem") {
    type.memory = MiB{parse_template_number(pair[1])};
  } else if (name == "ncpus") {
    type.cpus = Cpus{parse_template_number(pair[1])};
  } else if (name == "ngpus") {
    type.gres = {{"gpu", "", parse_template_number(pair[1])}};
    type.gres_known = true;
  } else if (name == "ncores" || kind == "string") {
    type.attributes[name] = name == "ncores" ? std::to_string(parse_template_number(pair[1])) : pair[1].get_string();
  }
}

// The OpenStack provider uses different key names.
NodeType read_template(const JsonNode& entry, bool is_openstack) {
  NodeType type{.name = entry.at(is_openstack ? "Name" : "templateId").get_string(),
                .cpus = {unbounded},
                .memory = {unbounded},
                .gres_known = false};
  if (const auto node = entry.find(is_openstack ? "MaxNumber" : "maxNumber")) type.count = parse_template_number(*node);
  const JsonNode attributes = entry.at(is_openstack ? "Attributes" : "attributes");
  for (const std::string& name : attributes.get_keys()) read_template_attribute(name, attributes.at(name), type);
  // An EC2 fleet or a vmType list starts hosts of several sizes, and the attributes describe only the smallest.
  const auto vm_types = entry.find("vmType");
  if (entry.find("ec2FleetConfig") || (vm_types && vm_types->get_string().contains(","))) {
    type.cpus = Cpus{unbounded};
    type.memory = MiB{unbounded};
    type.gres_known = false;
  }
  return type;
}

}  // namespace

std::vector<NodeType> parse_lsf_templates(const std::string& file, std::string text) {
  const JsonDocument document(file, std::move(text), JsonDocument::DuplicateKeys::last_wins);  // as in Azure's example
  std::vector<NodeType> types;
  const bool is_openstack = document.get_root().find("Templates").has_value();
  for (const JsonNode& entry : document.get_root().at(is_openstack ? "Templates" : "templates").get_items()) {
    if (NodeType type = read_template(entry, is_openstack); type.count != 0) types.push_back(std::move(type));
  }
  return types;
}

}  // namespace snugjob
