#include "slurm/sacctmgr_output.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/strings.hpp"
#include "slurm/values.hpp"

namespace snugjob::slurm {
namespace {

using namespace std::string_view_literals;
using Cells = std::span<const std::string_view>;

// The last columns of qos_format. association_format ends with a prefix of them.
constexpr std::array limit_columns{LimitKind::wall_time,   LimitKind::per_job,         LimitKind::per_node,
                                   LimitKind::group,       LimitKind::minutes_per_job, LimitKind::running_minutes,
                                   LimitKind::min_per_job, LimitKind::per_user,        LimitKind::per_account};

std::optional<std::int64_t> parse_limit_value(LimitKind kind, std::string_view resource, std::string_view text) {
  if (kind == LimitKind::wall_time)
    return parse_time_limit(text).transform([](Seconds time) { return time.value / 60; });
  if (const auto count = parse_integer(text))
    return count >= 0 ? std::optional(std::min(*count, unbounded)) : std::nullopt;
  // sacctmgr abbreviates a value only if that is exact, as in "1.50G".
  const auto mebibytes = parse_mebibytes(text, UnitBase::binary);
  if (!mebibytes) return {};
  return round_up_mib(*mebibytes * (resource == "mem" ? 1 : 1024 * 1024)).value;
}

std::optional<std::vector<Limit>> parse_limit_cells(Cells cells) {
  std::vector<Limit> limits;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const LimitKind kind = limit_columns.at(index);
    for (const std::string& item : split_tokens(cells[index], ",")) {
      const auto [resource, text] = split_once(item, '=');
      const bool is_time = kind == LimitKind::wall_time;
      const auto value = parse_limit_value(kind, resource, is_time ? item : text);
      if (!value) return {};
      limits.push_back({kind, is_time ? "" : to_lowercase(resource), *value});
    }
  }
  return limits;
}

bool add_qos(Cells cells, AccountingRecords& records) {
  auto limits = parse_limit_cells(cells.subspan(9));
  if (!limits) return false;
  const std::string_view flags = cells[1];
  records.qos[to_lowercase(cells[0])] = {
      .name = to_lowercase(cells[0]),
      .limits = *std::move(limits),
      .overrides = {flags.contains("PartitionTimeLimit"), flags.contains("PartitionMaxNodes"),
                    flags.contains("PartitionMinNodes")},
      .overrides_partition_qos = flags.contains("OverPartQOS"),
      .scales_time = flags.contains("UsageFactorSafe") && parse_double(cells[2]) != 1.0,
      .has_relative_limits = flags.contains("Relative"),
      .requires_reservation = flags.contains("RequiresReservation"),
      .has_zero_job_limit = std::ranges::contains(cells.subspan(4, 3), "0"sv),
      .limit_factor = parse_double(cells[3]),
      .denies_on_limit = flags.contains("DenyOnLimit"),
      .may_shorten_time = !cells[7].empty() || !cells[8].empty() || flags.contains("NoReserve")};
  return true;
}

bool add_association(Cells cells, AccountingRecords& records) {
  auto limits = parse_limit_cells(cells.subspan(10));
  if (!limits) return false;
  const std::string user(cells[1]);
  Association association{.account = to_lowercase(cells[0]),
                          .partition = std::string(cells[2]),
                          .parent_account = to_lowercase(cells[user.empty() ? 3 : 0]),
                          .limits = *std::move(limits),
                          .allowed_qos = split_tokens(to_lowercase(cells[4]), ","),
                          .default_qos = to_lowercase(cells[5]),
                          .has_zero_job_limit = cells[6] == "0" || (cells[7] == "0" && !user.empty()),
                          .may_shorten_time = !cells[8].empty() || !cells[9].empty()};
  if (user.empty()) {
    records.accounts[to_lowercase(cells[0])] = std::move(association);
  } else {
    records.users[user].associations.push_back(std::move(association));
  }
  return true;
}

bool add_default_account(Cells cells, AccountingRecords& records) {
  records.users[std::string(cells[0])].default_account = to_lowercase(cells[1]);
  return true;
}

}  // namespace

std::optional<AccountingRecords> parse_sacctmgr_output(std::string_view qos_output, std::string_view association_output,
                                                       std::string_view user_output) {
  AccountingRecords records;
  const auto add_rows = [&](std::string_view output, std::string_view format,
                            bool (*add_row)(Cells, AccountingRecords&)) {
    const std::ptrdiff_t column_count = std::ranges::count(format, ',') + 1;
    return std::ranges::all_of(split(output, '\n'), [&](std::string_view line) {
      const std::vector<std::string_view> cells = split(line, '|');
      return line.empty() || (std::ssize(cells) == column_count && add_row(cells, records));
    });
  };
  const bool is_valid = add_rows(qos_output, qos_format, add_qos) &&
                        add_rows(association_output, association_format, add_association) &&
                        add_rows(user_output, user_format, add_default_account);
  if (!is_valid || records.qos.empty()) return {};
  return records;
}

}  // namespace snugjob::slurm
