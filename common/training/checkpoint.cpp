#include "training/checkpoint.hpp"

#include "base/bytes.hpp"
#include "base/strings.hpp"

namespace snugjob {
namespace {

template <typename Value>
Value take_value(std::string_view& bytes) {
  const std::string_view prefix = bytes.substr(0, sizeof(Value));
  bytes.remove_prefix(prefix.size());
  return read_object_bytes<Value>(prefix).value_or(Value{});
}

}  // namespace

std::string serialize_checkpoint(const TrainingCheckpoint& checkpoint) {
  std::string bytes(get_object_bytes(checkpoint.position));
  for (const auto& [user, key] : checkpoint.queued_classes)
    bytes.append(get_object_bytes(key)).append(user).push_back('\0');
  return bytes;
}

TrainingCheckpoint parse_checkpoint(std::string_view bytes) {
  TrainingCheckpoint checkpoint{take_value<TrainingCheckpoint::Position>(bytes)};
  while (!bytes.empty()) {
    const auto key = take_value<StatsKey>(bytes);
    const auto [user, rest] = split_once(bytes, '\0');
    checkpoint.queued_classes.emplace(user, key);
    bytes = rest;
  }
  return checkpoint;
}

}  // namespace snugjob
