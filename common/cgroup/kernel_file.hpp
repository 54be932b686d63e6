// Reads and writes files in /proc and cgroupfs, which disappear when their process or cgroup does.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace snugjob {

using Path = std::filesystem::path;

// Returns "" if `path` cannot be read.
std::string read_kernel_file(const Path& path);

// Returns nullopt if `path` is missing or contains "max".
std::optional<std::int64_t> read_number(const Path& path);

// Returns the number on the line of `text` that starts with `key` and a space, or 0 if there is none.
std::int64_t parse_keyed_value(std::string_view text, std::string_view key);

[[nodiscard]] bool write_kernel_file(const Path& path, std::string_view text);

}  // namespace snugjob
