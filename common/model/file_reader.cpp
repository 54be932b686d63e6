#include "model/file_reader.hpp"

#include "state/state_directory.hpp"

namespace snugjob {

FileModelReader::FileModelReader(const Config& config) : state_dir_(config.state_dir), table_(state_dir_) {
  check_model_age(table_.header(), state_dir_, config.max_model_age);
  secret_ = ModelKey::read(StateDirectory(state_dir_).get_secret_path());
}

const std::optional<ModelKey>& FileModelReader::get_user_key(const std::string& user) const {
  if (const auto cached = user_keys_.find(user); cached != user_keys_.end()) return cached->second;
  if (secret_) return user_keys_[user] = secret_->derive_user_key(user);
  const auto path = StateDirectory(state_dir_).get_user_key_path(user);
  const auto key = path ? ModelKey::read(*path) : std::nullopt;
  return user_keys_[user] = key;
}

bool FileModelReader::read_bytes(const std::string& user, StatsKey key, std::span<char> buffer) const {
  const std::lock_guard lock(mutex_);
  const auto& user_key = get_user_key(user);
  return user_key && table_.read_stats(*user_key, key, buffer);
}

}  // namespace snugjob
