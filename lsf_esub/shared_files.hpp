// The environment variables and the modify files through which LSF communicates with an esub.
#pragma once

#include <string>
#include <string_view>

namespace snugjob::esub {

inline constexpr const char* modify_file_variable = "LSB_SUB_MODIFY_FILE";
inline constexpr const char* environment_file_variable = "LSB_SUB_MODIFY_ENVFILE";

// If environment variable `name` is unset or empty, these return "" and throw InputError respectively.
std::string get_variable(const char* name);
std::string get_required_variable(const char* name);

// Returns the exit status that rejects the job.
int get_abort_value();

// Reads the file named by environment variable `name`, which all esubs in a chain append to. Returns "" if it is
// absent.
std::string read_shared_file(const char* name);

// Restores `previous_content` after a partial write, because LSF applies every line that it can parse.
void append_to_shared_file(const std::string& path, std::string_view previous_content, const std::string& lines);

}  // namespace snugjob::esub
