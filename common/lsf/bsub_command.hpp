// Parses bsub and bmod command lines and #BSUB directives into the options that LSF passes to an esub.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lsf/job_options.hpp"

namespace snugjob::lsf {

// arguments[0] is bsub or bmod. `read_stdin` is called for the job script only if a bsub has no command argument.
JobOptions read_command_line(const std::vector<std::string>& arguments, const std::function<std::string()>& read_stdin);

// Returns the shell-quoted flags that differ from `before` to `after`, such as "-n 8 -R 'rusage[mem=2GB]' without -m".
std::string format_changed_flags(const JobOptions& before, const JobOptions& after);

}  // namespace snugjob::lsf
