// Size limits and append operations of the decision log.
#pragma once

#include <string>
#include <string_view>

#include "os/file.hpp"

namespace snugjob {

// Appended to a file's name when the file is rotated.
inline constexpr std::string_view rotated_suffix = ".old";

inline constexpr std::size_t max_controller_spool_bytes = std::size_t{32} << 20;
inline constexpr std::size_t max_esub_spool_bytes = std::size_t{4} << 20;
inline constexpr std::size_t max_user_log_bytes = std::size_t{16} << 20;

// Opens `path` for appending, creating it with mode 0600. A file of `max_bytes` or more is rotated first, replacing the
// previous rotated file, which bounds their total size.
FileDescriptor open_log_file(const std::string& path, std::size_t max_bytes);

// Truncates `file` to its previous size if the write fails, so that a full disk leaves no partial line.
void append_lines(const FileDescriptor& file, std::string_view lines, const std::string& path);

}  // namespace snugjob
