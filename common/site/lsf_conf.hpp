// Reads lsf.conf, and finds the esubs that LSF runs beside snugjob's.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace snugjob {

inline constexpr const char* esub_file_name = "esub.snugjob";

// Appended to the esub's path, names the directory of the site's esubs that it runs first.
inline constexpr const char* esub_chain_suffix = ".d";

// The path of lsf.conf in $LSF_ENVDIR (default: /etc), if the file exists.
std::optional<std::string> find_system_lsf_conf();

// The NAME=value lines of lsf.conf or lsb.params.
class LsfParameters {
 public:
  LsfParameters() = default;
  explicit LsfParameters(const std::string& path);

  // Returns "" if `name` is unset. The environment overrides *DIR parameters, because LSF's profile exports those that
  // depend on the host type (LSF_SERVERDIR).
  [[nodiscard]] std::string get_value(const std::string& name) const;

  // Whether a line has no value and consists of `tokens`, ignoring case, such as "begin queue".
  [[nodiscard]] bool has_line(std::string_view tokens) const;

 private:
  std::map<std::string, std::string> values_;  // by lowercase name
};

// Returns the file names, such as "esub" or "esub.site", of the other esubs that LSF runs for a job whose -a option is
// `applications`.
std::vector<std::string> find_other_esubs(const LsfParameters& lsf_conf, std::string_view applications = "");

}  // namespace snugjob
