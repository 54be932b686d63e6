#include "training/publisher.hpp"

#include <unistd.h>

#include <map>

#include "base/bytes.hpp"
#include "os/file.hpp"
#include "os/user.hpp"
#include "site/slurm_user.hpp"
#include "state/state_directory.hpp"

namespace snugjob {

void set_secret_owner(const Config& config) {
  if (const auto uid = find_uid(get_slurm_user(config)))
    change_owner(StateDirectory(config.state_dir).get_secret_path(), *uid);
}

std::optional<uid_t> install_user_key(const std::string& state_dir, const std::string& user, const ModelKey& key) {
  const auto path = StateDirectory(state_dir).get_user_key_path(user);
  const auto uid = path ? find_uid(user) : std::nullopt;
  if (!path || !uid) return {};
  key.write(*path);
  change_owner(*path, *uid);
  return uid;
}

PreviousModel::PreviousModel(const std::string& state_dir, const ModelKey& secret)
    : secret(secret),
      table(state_dir),
      checkpoint(parse_checkpoint(table.read_decrypted_row(checkpoint_row_id, secret))),
      uid_table(parse_uid_table(table.read_decrypted_row(uid_table_row_id, secret))) {}

bool PreviousModel::read_bytes(const std::string& user, StatsKey key, std::span<char> buffer) const {
  return table.read_stats(secret.derive_user_key(user), key, buffer);
}

ModelKey load_or_create_secret(const Config& config) {
  StateDirectory(config.state_dir).create_keys_directory();
  const std::string path = StateDirectory(config.state_dir).get_secret_path();
  std::optional<ModelKey> secret;
  try {
    secret = ModelKey::read(path);
  } catch (const InputError&) {
    ::unlink(path.c_str());
  }
  if (!secret) secret = ModelKey::generate();
  secret->write(path);
  return *secret;
}

void publish_model(const Config& config, const ModelKey& secret, StatsUpdater& updater,
                   const TrainingCheckpoint& checkpoint, PreviousModel* previous, Seconds now) {
  const std::uint64_t publication_id = generate_random_id();
  if (previous == nullptr || config.slurm_user) {
    set_secret_owner(config);
  }
  EncryptedRows rows;
  std::map<uid_t, std::string> names_by_uid;
  for (auto& [user, stats_by_key] : updater.changed_stats()) {
    const ModelKey key = secret.derive_user_key(user);
    if (const auto uid = install_user_key(config.state_dir, user, key)) names_by_uid[*uid] = user;
    while (!stats_by_key.empty()) {
      const auto stats_node = stats_by_key.extract(stats_by_key.begin());
      const std::int64_t row_id = key.compute_row_id(stats_node.key());
      rows.emplace_back(row_id, key.encrypt(row_id, publication_id, stats_node.mapped()));
    }
  }
  // A uid that was reassigned to another user must not resolve to the previous user's history.
  UidTable uid_table = previous != nullptr ? previous->uid_table : UidTable{};
  std::erase_if(uid_table, [&](const auto& entry) { return names_by_uid.contains(entry.second); });
  for (const auto& [uid, user] : names_by_uid) uid_table[user] = uid;
  rows.emplace_back(header_row_id, get_object_bytes(ModelHeader{now.value, compute_secret_fingerprint(secret)}));
  rows.emplace_back(uid_table_row_id, secret.encrypt(uid_table_row_id, publication_id, format_uid_table(uid_table)));
  rows.emplace_back(checkpoint_row_id,
                    secret.encrypt(checkpoint_row_id, publication_id, serialize_checkpoint(checkpoint)));
  write_model_rows(config.state_dir, std::move(rows), previous != nullptr ? &previous->table : nullptr);
}

}  // namespace snugjob
