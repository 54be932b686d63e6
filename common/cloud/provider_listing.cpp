#include "cloud/provider_listing.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/strings.hpp"
#include "cloud/derating.hpp"

namespace snugjob::provision {
namespace {

constexpr double max_listed_cpus = 65535;  // Slurm's own limit
constexpr double mib_per_gb = 1e9 / (1 << 20);

// Ignores case and punctuation, which differ between clients: memoryInMb or memoryInMB, memory-in-gbs or memoryInGBs.
std::optional<JsonNode> find_normalized_key(const JsonNode& object, std::string_view key) {
  if (auto exact = object.find(key)) return exact;
  const std::string expected_key = normalize_key(key);
  for (const std::string& actual_key : object.get_keys()) {
    if (normalize_key(actual_key) == expected_key) return object.find(actual_key);
  }
  return {};
}

JsonNode require_normalized_key(const JsonNode& object, std::string_view key) {
  const auto found = find_normalized_key(object, key);
  return found ? *found : object.at(key);
}

// Azure and Google put some numbers in quotes.
double read_listed_number(const JsonNode& node, double min_value = 0, double max_value = 1e10) {
  const auto quoted = node.raw().isString() ? parse_double(node.get_string()) : std::nullopt;
  return quoted && *quoted >= min_value && *quoted <= max_value ? *quoted : node.get_number(min_value, max_value);
}

std::int64_t read_listed_count(const JsonNode& node, double min_value = 0) {
  return std::llround(read_listed_number(node, min_value, max_listed_cpus));
}

std::vector<JsonNode> get_items(const std::optional<JsonNode>& list) {
  return list ? list->get_items() : std::vector<JsonNode>{};
}

NodeType make_listed_type(const JsonNode& name, std::int64_t cpus, double advertised_mib) {
  NodeType type{.name = std::string(trim(name.get_string())), .cpus = {cpus}};
  type.provider_type = type.name;
  type.advertised_memory = round_down_mib(advertised_mib);
  type.memory = estimate_usable_memory(type.name, *type.advertised_memory);
  return type;
}

void set_scratch(NodeType& type, double mebibytes) {
  if (mebibytes > 0) type.scratch = round_down_mib(mebibytes);
}

// AWS writes "arm64" or "arm64_mac", Azure "Arm64" or "x64", and Google "ARM64" or "X86_64".
void set_architecture(NodeType& type, const JsonNode& node) {
  const std::string name = to_lowercase(trim(node.get_string()));
  if (name.starts_with("x86") || name == "x64") type.attributes[architecture_attribute] = "x86_64";
  if (!name.starts_with("arm64")) return;
  type.attributes[architecture_attribute] = "arm64";
  if (!type.threads_per_core) type.threads_per_core = 1;
}

// Google's listing gives only the number of local SSDs, whose size depends on the series.
double compute_gcp_local_ssd_gib(std::string_view type_name, double disk_count) {
  const bool is_metal = type_name.ends_with("-metal");
  if (type_name.starts_with("z3-")) return disk_count * (is_metal ? 6000 : 3000);
  if (type_name.starts_with("a4x-")) return std::min(disk_count * 3000, 12'000.0);
  return disk_count * (type_name.starts_with("c4-") && is_metal ? 3000 : 375);
}

// "NVIDIA® Tesla® P100" and "nvidia-tesla-t4" become "p100" and "t4".
void add_gpus(NodeType& type, std::string description, std::int64_t count, bool is_amd) {
  if (count == 0) return;
  std::ranges::replace_if(description, [](char c) { return !is_letter(c) && !is_digit(c); }, ' ');
  auto model = split_tokens(to_lowercase(description));
  std::erase_if(model,
                [](const std::string& token) { return token == "nvidia" || token == "tesla" || token == "amd"; });
  type.gres.push_back({"gpu", join(model, "_"), count});
  type.gpu.stack = is_amd ? "rocm" : "cuda";
}

NodeType read_aws_type(const JsonNode& record) {
  const JsonNode cpus = record.at("VCpuInfo");
  NodeType type = make_listed_type(record.at("InstanceType"), read_listed_count(cpus.at("DefaultVCpus"), 1),
                                   read_listed_number(record.at("MemoryInfo").at("SizeInMiB"), 1));
  if (const auto threads = cpus.find("DefaultThreadsPerCore")) type.threads_per_core = read_listed_count(*threads, 1);
  if (const auto processor = record.find("ProcessorInfo")) {
    for (const JsonNode& name : get_items(processor->find("SupportedArchitectures"))) set_architecture(type, name);
  }
  if (const auto disks = record.find("InstanceStorageInfo")) {
    set_scratch(type, read_listed_number(disks->at("TotalSizeInGB")) * mib_per_gb);
  }
  if (const auto gpus = record.find("GpuInfo")) {
    for (const JsonNode& gpu : get_items(gpus->find("Gpus"))) {
      // A fractional GPU has Count 0, but is still one device.
      add_gpus(type, gpu.at("Name").get_string(), std::max<std::int64_t>(1, read_listed_count(gpu.at("Count"))),
               gpu.raw()["Manufacturer"] == "AMD");
      if (const auto memory = gpu.find("MemoryInfo")) type.gpu.memory = memory->at("SizeInMiB").get_size();
    }
  }
  return type;
}

NodeType read_gcp_type(const JsonNode& record) {
  NodeType type = make_listed_type(record.at("name"), read_listed_count(record.at("guestCpus"), 1),
                                   read_listed_number(record.at("memoryMb"), 1));
  for (const JsonNode& accelerator : get_items(record.find("accelerators"))) {
    const std::string model = accelerator.at("guestAcceleratorType").get_string();
    if (model.starts_with("nvidia"))
      add_gpus(type, model, read_listed_count(accelerator.at("guestAcceleratorCount")), false);
  }
  if (const auto disks = record.find("bundledLocalSsds")) {
    if (const auto count = disks->find("partitionCount"))
      set_scratch(type, 1024 * compute_gcp_local_ssd_gib(type.name, read_listed_number(*count)));
  }
  if (const auto architecture = record.find("architecture")) set_architecture(type, *architecture);
  return type;
}

// A constrained size is listed with its parent's CPU count; only its name reliably has the actual count.
NodeType make_azure_type(const JsonNode& record, std::int64_t cpus, double advertised_mib) {
  NodeType type = make_listed_type(record.at("name"), cpus, advertised_mib);
  const std::int64_t constrained = classify_instance_type(type.name).constrained_cpus.value_or(0);
  if (constrained > 0) type.cpus = std::min(type.cpus, Cpus{constrained});
  return type;
}

NodeType read_azure_size(const JsonNode& record) {
  NodeType type = make_azure_type(record, read_listed_count(require_normalized_key(record, "numberOfCores"), 1),
                                  read_listed_number(require_normalized_key(record, "memoryInMB"), 1));
  if (const auto disk = find_normalized_key(record, "resourceDiskSizeInMB"))
    set_scratch(type, read_listed_number(*disk));
  return type;
}

// The GPU model appears only in the type name, such as Standard_NC24ads_A100_v4.
void add_azure_gpus(NodeType& type, std::int64_t listed_count) {
  constexpr std::int64_t max_gpu_count = 8;  // ND96isr_H100_v5 has been listed with 12
  const auto parts = split_tokens(to_lowercase(type.name), "_");
  const std::string model = parts.size() > 3 ? parts[parts.size() - 2] : "";
  const bool is_amd = model.starts_with("mi") || model == "v620" || model == "v710" ||
                      (parts.size() == 3 && parts[1].starts_with("nv") && parts[2] == "v4");
  add_gpus(type, model, std::min(listed_count, max_gpu_count), is_amd);
}

NodeType read_azure_sku(const JsonNode& record) {
  std::map<std::string, JsonNode> capabilities;
  for (const JsonNode& entry : record.at("capabilities").get_items()) {
    if (const auto value = entry.find("value")) capabilities.emplace(entry.at("name").get_string(), *value);
  }
  if (!capabilities.contains("vCPUs") || !capabilities.contains("MemoryGB")) {
    throw record.make_error("expected the capabilities vCPUs and MemoryGB");
  }
  const auto cpus = capabilities.at(capabilities.contains("vCPUsAvailable") ? "vCPUsAvailable" : "vCPUs");
  NodeType type =
      make_azure_type(record, read_listed_count(cpus, 1), read_listed_number(capabilities.at("MemoryGB"), 0.01) * 1024);
  for (const auto& [name, value] : capabilities) {
    if (name == "vCPUsPerCore") type.threads_per_core = read_listed_count(value, 1);
    if (name == "MaxResourceVolumeMB" || name == "NvmeDiskSizeInMiB") set_scratch(type, read_listed_number(value));
    if (name == "CpuArchitectureType") set_architecture(type, value);
    if (name == "GPUs") add_azure_gpus(type, read_listed_count(value));
  }
  return type;
}

// An OCPU is one core with two threads, one core on Ampere's A1, and two cores on its later processors.
NodeType read_oci_shape(const JsonNode& record) {
  const JsonNode name = record.at("shape");
  const bool is_single_core_ocpu = name.get_string().contains(".A1.") || name.get_string().contains(".Ampere.");
  const bool arm = is_single_core_ocpu || name.get_string().contains(".Standard.A");
  const double cpus = read_listed_number(record.at("ocpus"), 0.1, max_listed_cpus / 2) * (is_single_core_ocpu ? 1 : 2);
  NodeType type = make_listed_type(name, std::max<std::int64_t>(1, std::llround(cpus)),
                                   read_listed_number(require_normalized_key(record, "memoryInGBs"), 0.01) * 1024);
  type.threads_per_core = arm ? 1 : 2;
  type.sockets = type.name.starts_with("BM.") ? 2 : 1;
  if (arm) type.features = {"arm64"};
  if (const auto disks = find_normalized_key(record, "localDisksTotalSizeInGBs")) {
    set_scratch(type, read_listed_number(*disks) * mib_per_gb);
  }
  if (const auto gpus = record.find("gpus")) {
    const auto description = find_normalized_key(record, "gpuDescription");
    const std::string model = description ? description->get_string() : "";
    add_gpus(type, model, read_listed_count(*gpus), model.contains("AMD"));
  }
  return type;
}

// Returns false if `record` matches no known provider's schema.
bool add_record(const JsonNode& record, Listing& listing) {
  if (record.find("InstanceType")) {
    listing.types.push_back(read_aws_type(record));
  } else if (record.find("guestCpus")) {
    listing.types.push_back(read_gcp_type(record));
  } else if (const auto kind = record.find("resourceType")) {
    if (equals_ignore_case(trim(kind->get_string()), "virtualMachines"))
      listing.types.push_back(read_azure_sku(record));
  } else if (record.find("shape")) {
    listing.types.push_back(read_oci_shape(record));
  } else if (find_normalized_key(record, "numberOfCores")) {
    listing.types.push_back(read_azure_size(record));
  } else {
    return false;
  }
  return true;
}

// Accepts an array of records, an array in an envelope object, Google's per-zone arrays, or a single record.
std::vector<JsonNode> find_records(const JsonNode& root) {
  if (root.raw().isArray()) return root.get_items();
  for (const char* envelope : {"InstanceTypes", "value", "data", "items"}) {
    if (root.raw()[envelope].isArray()) return root.at(envelope).get_items();
  }
  const auto zones = root.find("items");
  if (!zones) return {root};
  std::vector<JsonNode> records;
  for (const std::string& zone : zones->get_keys()) {
    for (const JsonNode& record : get_items(zones->at(zone).find("machineTypes"))) records.push_back(record);
  }
  return records;
}

}  // namespace

std::optional<Listing> read_cloud_listing(const JsonNode& root) {
  Listing listing;
  const auto records = find_records(root);
  for (const JsonNode& record : records) {
    if (add_record(record, listing)) continue;
    if (&record == &records.front()) return {};
    throw record.make_error("expected an instance type, as in the preceding records");
  }
  if (!root.raw().isObject()) return listing;
  listing.is_page = root.raw().isMember("items");
  for (const char* key : {"NextToken", "nextPageToken", "nextLink", "opc-next-page"}) {
    if (const auto token = root.find(key); token && !token->get_string().empty()) listing.has_next_page = true;
  }
  return listing;
}

}  // namespace snugjob::provision
