// A heap copy of the published model, for the submit hook, which must not do file I/O. It does not use mmap, because a
// truncated file would then crash slurmctld with SIGBUS.
#pragma once

#include <exception>
#include <shared_mutex>
#include <unordered_map>

#include "config/config.hpp"
#include "core/predict/predictor.hpp"
#include "model/table.hpp"

namespace snugjob {

// One thread calls refresh() while any others query. A reload replaces one shard at a time, so it needs no second copy
// of the model. Each row is valid independently, so a query may safely see both old and new rows.
class MemoryModelReader : public Predictor {
 public:
  // Reloads the model if its files have changed, and returns whether it did. On failure it clears the reader and
  // throws, as do later calls until the files change: InputError if the model is missing, corrupt, too old or of a
  // newer format, and SystemError if it cannot be read.
  bool refresh(const Config& config);

  // Returns nullopt if no model is loaded.
  [[nodiscard]] std::optional<ModelHeader> header() const;

  // Returns nullopt if uid has no history.
  [[nodiscard]] std::optional<std::string> find_user_name(uid_t uid) const;

  [[nodiscard]] bool read_bytes(const std::string& user, StatsKey key, std::span<char> buffer) const override;

 private:
  static constexpr int shard_bits = 10;

  struct RowLocation {
    std::int64_t row_id;
    std::uint32_t offset;
    std::uint32_t size;
  };

  struct Shard {
    std::vector<RowLocation> locations;  // sorted by row_id
    std::string bodies;
  };

  struct UserEntry {
    ModelKey key;
    std::optional<UserStats> user_stats;  // cached decrypted, as every prediction reads it
  };

  struct UserIndex {
    std::optional<ModelHeader> header;
    std::unordered_map<uid_t, std::string> names_by_uid;
    std::unordered_map<std::string, UserEntry> by_name;
  };

  static std::size_t get_shard_index(std::int64_t row_id) {
    return static_cast<std::size_t>(row_id >> (63 - shard_bits));
  }
  void load(const Config& config);
  void load_shards(ModelTable& table);
  void clear();
  [[nodiscard]] bool decrypt_stats(const ModelKey& user_key, StatsKey key, std::span<char> buffer) const;

  template <typename Value>
  void replace_locked(Value& target, Value replacement);

  std::string files_version_;  // only the thread that calls refresh() uses this and load_error_
  std::exception_ptr load_error_;
  mutable std::shared_mutex mutex_;
  UserIndex users_;
  std::vector<Shard> shards_{std::size_t{1} << shard_bits};
};

}  // namespace snugjob
