#include "site/lsf_conf.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <format>

#include "base/strings.hpp"
#include "os/file.hpp"

namespace snugjob {

std::optional<std::string> find_system_lsf_conf() {
  const char* const directory = std::getenv("LSF_ENVDIR");
  const std::string path = std::format("{}/lsf.conf", directory != nullptr ? directory : "/etc");
  return file_exists(path) ? std::optional(path) : std::nullopt;
}

LsfParameters::LsfParameters(const std::string& path) {
  for (const std::string& line : split_tokens(strip_bom(read_file(path)), "\r\n")) {
    const auto [name, value] = split_once(split_once(line, '#').first, '=');
    if (!name.empty()) values_[to_lowercase(trim(name))] = join(split_tokens(value, " \t\""), " ");
  }
}

std::string LsfParameters::get_value(const std::string& name) const {
  const auto found = values_.find(to_lowercase(name));
  const char* const from_profile = name.ends_with("DIR") ? std::getenv(name.c_str()) : nullptr;
  return from_profile != nullptr ? from_profile : found != values_.end() ? found->second : "";
}

bool LsfParameters::has_line(std::string_view tokens) const {
  return std::ranges::any_of(values_,
                             [&](const auto& line) { return split_tokens(line.first) == split_tokens(tokens); });
}

// Whether LSB_ESUB_METHOD in the environment replaces or extends that of lsf.conf differs between LSF's derivatives, so
// both count. A name in -a may have arguments, as in "name(x,y)".
std::vector<std::string> find_other_esubs(const LsfParameters& lsf_conf, std::string_view applications) {
  std::vector<std::string> file_names;
  const std::string directory = lsf_conf.get_value("LSF_SERVERDIR");
  if (!directory.empty() && ::access((directory + "/esub").c_str(), X_OK) == 0) file_names.emplace_back("esub");
  const char* const from_environment = std::getenv("LSB_ESUB_METHOD");
  const std::string names = std::format("{} {} {}", lsf_conf.get_value("LSB_ESUB_METHOD"),
                                        from_environment != nullptr ? from_environment : "", applications);
  for (const std::string& name : split_tokens(names, " \t\"")) {
    const std::string file_name = std::format("esub.{}", split_once(name, '(').first);
    if (file_name != esub_file_name && !std::ranges::contains(file_names, file_name)) file_names.push_back(file_name);
  }
  return file_names;
}

}  // namespace snugjob
