// Reloads the configuration, the suspensions and the model when their files change.
#pragma once

#include <optional>
#include <string>

#include "config/config.hpp"
#include "job_submit/shared_state.hpp"

namespace snugjob::plugin {

class FileWatcher {
 public:
  explicit FileWatcher(SharedState& state) : state_(state), path_(get_config_path()) { poll(); }

  void poll();

 private:
  [[nodiscard]] std::string read_file_versions() const;
  void reload_settings();
  void reload_model(const Config& config);

  SharedState& state_;
  std::string path_;
  std::optional<std::string> loaded_versions_;
  std::optional<Config> config_;  // the last valid configuration
};

}  // namespace snugjob::plugin
