// Reads the LSF installation from this host's configuration files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/lsf_section.hpp"
#include "site/lsf_conf.hpp"

namespace snugjob {

// The output of `lshosts -w` or `bhosts -w`. Throws Error if the command fails or times out.
std::string fetch_lsf_listing(const LsfConfig& config, const std::string& command);

inline constexpr const char* esub_method_line = "LSB_ESUB_METHOD=\"snugjob\"";

class LsfInstallation {
 public:
  explicit LsfInstallation(std::string lsf_conf);

  [[nodiscard]] const std::string& lsf_conf() const { return lsf_conf_; }

  // The expected values of the corresponding keys in the "lsf" section; nullopt if LSF's files do not determine one.
  [[nodiscard]] std::optional<std::string> get_unit_for_limits() const;
  [[nodiscard]] std::optional<std::string> read_reserve_scope() const;
  [[nodiscard]] bool is_tmp_in_unit() const;
  [[nodiscard]] bool is_limit_per_task() const;
  [[nodiscard]] std::optional<std::string> find_accounting_file() const;
  [[nodiscard]] std::optional<std::string> find_administrator() const;

  [[nodiscard]] std::vector<std::string> get_mandatory_esubs() const;  // from LSB_ESUB_METHOD
  [[nodiscard]] std::optional<std::string> get_esub_path() const;      // in LSF_SERVERDIR
  [[nodiscard]] std::string format_esub_link_command() const;          // links the esub into LSF_SERVERDIR

  // The shell commands that make snugjob's esub run the other esubs. Empty if LSF runs no other.
  [[nodiscard]] std::vector<std::string> format_esub_chain_commands() const;

 private:
  [[nodiscard]] std::optional<std::string> find_unique_file(const std::string& directory_parameter,
                                                            const std::string& pattern) const;

  std::string lsf_conf_;
  LsfParameters parameters_;
};

}  // namespace snugjob
