// Converts between a trivially copyable object and its bytes, in the host's byte order.
#pragma once

#include <cstring>
#include <optional>
#include <string_view>

namespace snugjob {

// The result points into `value`.
template <typename Value>
std::string_view get_object_bytes(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Returns nullopt unless bytes.size() is sizeof(Value).
template <typename Value>
std::optional<Value> read_object_bytes(std::string_view bytes) {
  Value value;
  if (bytes.size() != sizeof value) return {};
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace snugjob
