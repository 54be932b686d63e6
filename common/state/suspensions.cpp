#include "state/suspensions.hpp"

#include <format>

#include "base/strings.hpp"
#include "formats/json.hpp"
#include "os/file.hpp"
#include "state/state_directory.hpp"

namespace snugjob {
namespace {

constexpr int suspensions_version = 1;

}  // namespace

std::vector<Suspension> read_suspensions(const std::string& state_dir) {
  const std::string path = StateDirectory(state_dir).get_suspensions_path();
  if (!file_exists(path)) return {};
  const JsonDocument document(path, read_file(path));
  const JsonNode version = document.get_root().at("version");
  if (version.get_integer(1) > suspensions_version) {
    throw version.make_error(std::format("format version {} is newer than this release supports ({})",
                                         version.get_integer(1), suspensions_version));
  }
  std::vector<Suspension> suspensions;
  for (const JsonNode& item : document.get_root().at("suspensions").get_items()) {
    suspensions.push_back(
        {item.at("partition").get_string(), item.at("node").get_string(), item.at("why").get_string()});
  }
  // Classes have a key of their own, which release 0.1.0 ignores.
  const auto classes = document.get_root().find("classes");
  for (const JsonNode& item : classes ? classes->get_items() : std::vector<JsonNode>{}) {
    suspensions.push_back({.reason = item.at("why").get_string(), .class_hash = item.at("hash").get_unsigned()});
  }
  return suspensions;
}

void write_suspensions(const std::string& state_dir, const std::vector<Suspension>& suspensions) {
  Json::Value root;
  root["version"] = suspensions_version;
  root["suspensions"] = Json::arrayValue;
  for (const Suspension& suspension : suspensions) {
    Json::Value& item = root[suspension.class_hash ? "classes" : "suspensions"].append(Json::objectValue);
    item["why"] = suspension.reason;
    if (suspension.class_hash) {
      item["hash"] = Json::UInt64{*suspension.class_hash};
    } else {
      item["partition"] = suspension.partition;
      item["node"] = suspension.node;
    }
  }
  write_file_atomically(StateDirectory(state_dir).get_suspensions_path(), to_json_text(root));
}

Suspensions load_suspensions(const std::string& state_dir) {
  Suspensions result;
  try {
    for (const Suspension& suspension : read_suspensions(state_dir)) {
      if (suspension.class_hash) {
        result.class_hashes.push_back(*suspension.class_hash);
        continue;
      }
      result.cluster_wide = result.cluster_wide || suspension.partition.empty();
      result.partitions.push_back(suspension.partition);
    }
  } catch (const Error&) {
    result.cluster_wide = true;
  }
  return result;
}

std::string to_string(const Suspension& suspension) {
  const std::string scope = suspension.class_hash          ? "for one job class"
                            : suspension.partition.empty() ? "everywhere"
                                                           : "in " + sanitize_text(suspension.partition);
  return std::format("lowering is suspended {}: {}. Once that is fixed, run snugjob sync --resume", scope,
                     suspension.reason);
}

}  // namespace snugjob
