// The error log of the esub and the job starter, which must not print. One line per error.
#pragma once

#include <string>
#include <string_view>

namespace snugjob {

// Sets the log file to $SNUGJOB_LOG if that is set, or else to esub.log in `state_dir`. The last call takes effect.
void set_error_log_directory(const std::string& state_dir);

// Appends `message` to the log file, or sends it to syslog if the file is unwritable or has reached max_log_bytes.
// Writing to the file does not allocate memory.
void log_esub_error(std::string_view message) noexcept;

}  // namespace snugjob
