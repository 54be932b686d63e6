#include "model/memory_reader.hpp"

#include <algorithm>
#include <format>
#include <mutex>

#include "base/bytes.hpp"
#include "os/file.hpp"
#include "state/state_directory.hpp"

namespace snugjob {

// The old value is destroyed after the lock is released.
template <typename Value>
void MemoryModelReader::replace_locked(Value& target, Value replacement) {
  const std::unique_lock lock(mutex_);
  std::swap(target, replacement);
}

bool MemoryModelReader::refresh(const Config& config) {
  const std::string files_version =
      std::format("{} {} {} {}", config.state_dir, get_file_version(StateDirectory(config.state_dir).get_model_path()),
                  get_file_version(StateDirectory(config.state_dir).get_secret_path()), config.max_model_age.value);
  const bool changed = files_version != std::exchange(files_version_, files_version);
  if (!changed && load_error_) std::rethrow_exception(load_error_);
  try {
    load_error_ = nullptr;
    if (changed) load(config);
    check_model_age(users_.header.value_or(ModelHeader{}), config.state_dir, config.max_model_age);
  } catch (const std::exception& error) {
    clear();
    const bool is_typed = dynamic_cast<const Error*>(&error) != nullptr;  // unlike std::bad_alloc
    load_error_ = is_typed ? std::current_exception() : std::make_exception_ptr(SystemError(error.what()));
    std::rethrow_exception(load_error_);
  }
  return changed;
}

void MemoryModelReader::load(const Config& config) {
  ModelTable table(config.state_dir);
  check_model_age(table.header(), config.state_dir, config.max_model_age);
  const auto secret = ModelKey::read(StateDirectory(config.state_dir).get_secret_path());
  if (!secret)
    throw make_file_error(StateDirectory(config.state_dir).get_secret_path(),
                          "read the model's secret, which SlurmUser must own");

  UserIndex users{table.header()};
  for (const auto& [name, uid] : parse_uid_table(table.read_decrypted_row(uid_table_row_id, *secret))) {
    users.names_by_uid.emplace(uid, name);
    users.by_name.emplace(name, UserEntry{secret->derive_user_key(name)});
  }
  if (users_.header && users_.header->secret_fingerprint != table.header().secret_fingerprint) clear();
  load_shards(table);
  for (auto& [name, user] : users.by_name) {
    UserStats user_stats;
    if (decrypt_stats(user.key, user_stats_key, {reinterpret_cast<char*>(&user_stats), sizeof user_stats}))
      user.user_stats = user_stats;
  }
  replace_locked(users_, std::move(users));
}

void MemoryModelReader::load_shards(ModelTable& table) {
  Shard next_shard;
  std::size_t filled_count = 0;
  const auto flush_shards = [&](std::size_t end_index) {
    for (; filled_count < end_index; ++filled_count) {
      replace_locked(shards_[filled_count], next_shard);  // the copy has no spare capacity
      next_shard.locations.clear();
      next_shard.bodies.clear();
    }
  };
  table.for_each_row([&](std::int64_t row_id, std::string_view body) {
    if (row_id < first_stats_row_id) return;
    flush_shards(get_shard_index(row_id));
    next_shard.locations.push_back(
        {row_id, static_cast<std::uint32_t>(next_shard.bodies.size()), static_cast<std::uint32_t>(body.size())});
    next_shard.bodies += body;
  });
  flush_shards(shards_.size());
}

void MemoryModelReader::clear() {
  replace_locked(users_, {});
  replace_locked(shards_, std::vector<Shard>(shards_.size()));
}

std::optional<ModelHeader> MemoryModelReader::header() const {
  const std::shared_lock lock(mutex_);
  return users_.header;
}

std::optional<std::string> MemoryModelReader::find_user_name(uid_t uid) const {
  const std::shared_lock lock(mutex_);
  const auto found = users_.names_by_uid.find(uid);
  if (found == users_.names_by_uid.end()) return {};
  return found->second;
}

bool MemoryModelReader::read_bytes(const std::string& user, StatsKey key, std::span<char> buffer) const {
  const std::shared_lock lock(mutex_);
  const auto found = users_.by_name.find(user);
  if (found == users_.by_name.end()) return false;
  const auto& [user_key, user_stats] = found->second;
  if (key != user_stats_key) return decrypt_stats(user_key, key, buffer);
  return user_stats && get_object_bytes(*user_stats).copy(buffer.data(), buffer.size()) > 0;
}

bool MemoryModelReader::decrypt_stats(const ModelKey& user_key, StatsKey key, std::span<char> buffer) const {
  const std::int64_t row_id = user_key.compute_row_id(key);
  const auto& [locations, bodies] = shards_[get_shard_index(row_id)];
  if (locations.empty()) return false;
  // Row ids are uniformly distributed hashes, so interpolation starts near the target. A binary search would cost about
  // ten cache misses.
  std::size_t index = (static_cast<std::uint64_t>(row_id) << (shard_bits + 1) >> 32) * locations.size() >> 32;
  while (index > 0 && locations[index].row_id > row_id) --index;
  while (index + 1 < locations.size() && locations[index].row_id < row_id) ++index;
  const auto [found_row_id, offset, size] = locations[index];
  return found_row_id == row_id && user_key.decrypt(row_id, std::string_view(bodies).substr(offset, size), buffer) > 0;
}

}  // namespace snugjob
