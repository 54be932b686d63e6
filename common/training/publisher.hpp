// Encrypts a StatsUpdater's statistics into the published model, and installs each user's key.
#pragma once

#include <memory>

#include "config/config.hpp"
#include "core/predict/stats_updater.hpp"
#include "model/table.hpp"
#include "training/checkpoint.hpp"

namespace snugjob {

// The currently published model, opened without an age check. Throws InputError if it is missing or invalid.
class PreviousModel : public Predictor {
 public:
  PreviousModel(const std::string& state_dir, const ModelKey& secret);

  [[nodiscard]] bool read_bytes(const std::string& user, StatsKey key, std::span<char> buffer) const override;

  const ModelKey& secret;
  mutable ModelTable table;
  TrainingCheckpoint checkpoint;
  UidTable uid_table;
};

// Creates state_dir, its keys directory and the secret if they are missing. Replaces a corrupt secret.
ModelKey load_or_create_secret(const Config& config);

// Makes SlurmUser the owner of the secret, because the hook runs as that user.
void set_secret_owner(const Config& config);

// Writes key to a file that only `user` can read. Returns the uid, or nullopt if user has no account on this host.
std::optional<uid_t> install_user_key(const std::string& state_dir, const std::string& user, const ModelKey& key);

// Consumes the changed statistics of `updater`. `previous` is the model that it was based on, or null.
void publish_model(const Config& config, const ModelKey& secret, StatsUpdater& updater,
                   const TrainingCheckpoint& checkpoint, PreviousModel* previous, Seconds now);

}  // namespace snugjob
