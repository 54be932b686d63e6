#include "job_submit/file_watcher.hpp"

#include <pwd.h>

#include "os/file.hpp"
#include "site/catalog_loader.hpp"
#include "state/state_directory.hpp"
#include "state/suspensions.hpp"

namespace snugjob::plugin {
namespace {

std::unordered_map<uid_t, std::string> resolve_policy_users(const Policy& policy) {
  std::unordered_map<uid_t, std::string> names;
  std::vector<char> buffer(65536);
  for (const JobFilter* filter : {&policy.memory.unprotected, &policy.rollout.include, &policy.rollout.exclude}) {
    for (const std::string& name : filter->users) {
      passwd passwd_entry{};
      passwd* found = nullptr;
      ::getpwnam_r(name.c_str(), &passwd_entry, buffer.data(), buffer.size(), &found);
      if (found != nullptr) names.emplace(passwd_entry.pw_uid, name);
    }
  }
  return names;
}

}  // namespace

void FileWatcher::poll() {
  const std::string current_versions = read_file_versions();
  if (std::exchange(loaded_versions_, current_versions) != current_versions || !config_) reload_settings();
  if (config_) reload_model(*config_);
  state_.log_queue.flush();
}

std::string FileWatcher::read_file_versions() const {
  if (!config_) return get_file_version(path_);
  return get_file_version(path_) + "|" + get_file_version(StateDirectory(config_->state_dir).get_suspensions_path()) +
         "|" + get_file_version(config_->arvados_file.value_or(""));
}

void FileWatcher::reload_settings() {
  const char* const consequence = config_ ? "the last valid configuration stays in use" : "every job passes unchanged";
  state_.log_queue.run_component(Component::configuration, consequence, [&] { config_ = load_config(path_); });
  if (!config_) return;
  Settings settings{.policy = config_->policy,
                    .policy_user_names = resolve_policy_users(config_->policy),
                    .is_enabled = config_->enabled,
                    .version = config_->version,
                    .output_paths = OutputPaths(*config_)};
  settings.policy.suspensions = load_suspensions(config_->state_dir);
  if (has_configured_types(*config_)) settings.configured_catalog = std::make_unique<Catalog>(config_->instance_types);
  state_.replace(state_.settings, std::make_unique<const Settings>(std::move(settings)));
}

void FileWatcher::reload_model(const Config& config) {
  state_.log_queue.run_component(Component::model, "no job is lowered", [&] { state_.model.refresh(config); });
}

}  // namespace snugjob::plugin
