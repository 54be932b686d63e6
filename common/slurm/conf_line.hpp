// One line of "Key=Value" pairs, from slurm.conf or `scontrol show --oneliner`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace snugjob::slurm {

class ConfLine {
 public:
  // `location` is the prefix of error messages, such as "slurm.conf:12".
  explicit ConfLine(std::string location = {}) : location_(std::move(location)) {}

  // A token that is not Key=Value throws if `strict`, and is skipped otherwise: scontrol prints values with spaces.
  static ConfLine parse(std::string_view line, std::string location, bool strict);

  // Keys are in lower case. A later value replaces an earlier one.
  void set(std::string key, std::string value);
  void apply_defaults(const ConfLine& defaults);

  // scontrol's "(null)" and "N/A" count as missing. So does "UNLIMITED", for a number.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;
  [[nodiscard]] std::string_view get_string(std::string_view key) const { return find(key).value_or(""); }
  [[nodiscard]] std::optional<std::int64_t> get_integer(std::string_view key) const;
  [[nodiscard]] std::optional<std::int64_t> get_positive_integer(
      std::string_view key) const;  // zero counts as missing too
  [[nodiscard]] bool get_bool(std::string_view key) const;
  [[nodiscard]] bool value_contains(std::string_view key, std::string_view lowercase_substring) const;
  [[nodiscard]] std::vector<std::string> get_hosts(std::string_view key) const;

  [[nodiscard]] const std::vector<std::pair<std::string, std::string>>& pairs() const { return pairs_; }
  [[nodiscard]] const std::string& location() const { return location_; }
  [[nodiscard]] InputError make_value_error(std::string_view key, std::string_view expected) const;

 private:
  std::string location_;
  std::vector<std::pair<std::string, std::string>> pairs_;
};

}  // namespace snugjob::slurm
