// Parses the options of an sbatch, srun or salloc command line, as getopt_long does for those commands.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace snugjob::slurm {

struct Option {
  std::string name;  // the long name in full, without dashes
  std::string value;
  bool is_known = true;  // false for an unrecognised option, which a SPANK plugin may define
};

// Consumes options from the front of `tokens`, up to the first positional argument.
std::vector<Option> take_options(std::span<const std::string>& tokens, bool is_sbatch);

// The tokens of the #SBATCH lines before the first command of `script`. ":" separates heterogeneous components.
std::vector<std::string> extract_directive_tokens(std::string_view script);

}  // namespace snugjob::slurm
