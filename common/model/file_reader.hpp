// Reads the published model from its file on demand: for the esub, and for commands that size a few jobs.
#pragma once

#include <mutex>
#include <unordered_map>

#include "config/config.hpp"
#include "core/predict/predictor.hpp"
#include "model/table.hpp"

namespace snugjob {

// The constructor and predict() throw InputError if the model is missing, corrupt, too old or of a newer format, and
// SystemError if it cannot be read. A user whose key this process cannot read has no history.
class FileModelReader : public Predictor {
 public:
  explicit FileModelReader(const Config& config);

  [[nodiscard]] const ModelHeader& header() const { return table_.header(); }
  [[nodiscard]] bool read_bytes(const std::string& user, StatsKey key, std::span<char> buffer) const override;

 private:
  [[nodiscard]] const std::optional<ModelKey>& get_user_key(const std::string& user) const;

  std::string state_dir_;
  std::optional<ModelKey> secret_;
  mutable std::mutex mutex_;
  mutable ModelTable table_;
  mutable std::unordered_map<std::string, std::optional<ModelKey>> user_keys_;
};

}  // namespace snugjob
