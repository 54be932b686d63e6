#include "lsf/host_list.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "formats/input_checks.hpp"

namespace snugjob::lsf {
namespace {

constexpr std::size_t max_line_length = 65536;

// Iterates over the rows below a HOST_NAME header line, and looks up columns by name.
class HostTable {
 public:
  HostTable(const Listing& listing, std::string_view command)
      : file_(listing.file), rest_(strip_bom(listing.text)), command_(command) {
    check_line_endings(file_, rest_);
    while (column_names_.empty() && read_line()) {
      if (is_header_line()) column_names_ = split_tokens(to_lowercase(line_));
    }
    if (column_names_.empty())
      throw InputError(file_, std::format("no HOST_NAME header line; expected the output of `{}`", command_));
  }

  bool read_row() {
    while (read_line()) {
      if (!line_.empty() && !line_.starts_with('#') && !is_header_line()) return true;
    }
    return false;
  }

  [[nodiscard]] bool has_column(std::string_view column_name) const {
    return std::ranges::contains(column_names_, column_name);
  }
  [[nodiscard]] std::string_view get_host_name() const { return cells_.front(); }
  [[nodiscard]] std::string_view get_text_after_host() const { return trim(line_.substr(get_host_name().size())); }

  // Returns "" for "-". The last column, RESOURCES, extends to the end of the line.
  [[nodiscard]] std::string_view get_cell(std::string_view column_name) const {
    const std::size_t column_index = std::ranges::find(column_names_, column_name) - column_names_.begin();
    if (column_index == column_names_.size())
      throw make_error(std::format("no column {}; expected the output of `{}`", column_name, command_));
    if (column_index >= cells_.size())
      throw make_error(std::format("row has {} fields and ends before column {}", cells_.size(), column_name));
    const std::string_view get_cell =
        column_name == "resources" ? line_.substr(cells_[column_index].data() - line_.data()) : cells_[column_index];
    return get_cell == "-" ? "" : get_cell;
  }

  [[nodiscard]] std::optional<std::int64_t> get_count(std::string_view column_name) const {
    const auto number = parse_integer(get_cell(column_name));
    if (get_cell(column_name).empty() || (number >= 0 && number <= 1 << 30)) return number;
    throw make_error(std::format("invalid value for {}: '{}'", column_name, sanitize_text(get_cell(column_name))));
  }

  [[nodiscard]] InputError make_error(const std::string& problem) const { return {file_, line_number_, problem}; }

 private:
  [[nodiscard]] bool is_header_line() const {
    return !cells_.empty() && equals_ignore_case(get_host_name(), "host_name");
  }

  bool read_line() {
    if (rest_.empty()) return false;
    std::tie(line_, rest_) = split_once(rest_, '\n');
    line_ = trim(line_);
    ++line_number_;
    if (line_.size() > max_line_length)
      throw make_error(std::format("line has {} bytes; the limit is {}", line_.size(), max_line_length));
    cells_.clear();
    for (const char* position = line_.begin(); position != line_.end();
         position = std::find_if_not(cells_.back().end(), line_.end(), is_space)) {
      cells_.emplace_back(position, std::find_if(position, line_.end(), is_space));
    }
    return true;
  }

  std::string file_;
  std::string_view rest_;
  std::string_view command_;
  std::vector<std::string> column_names_;
  std::string_view line_;
  std::int64_t line_number_ = 0;
  std::vector<std::string_view> cells_;
};

bool is_host_down(const HostTable& table) {
  const std::string status = to_lowercase(table.get_cell("status"));
  return status.starts_with("un") || status == "closed_lim";
}

// Skips hosts that are down, for which bhosts prints a placeholder in the MAX column.
std::unordered_map<std::string_view, Cpus> read_slots(const Listing& bhosts) {
  std::unordered_map<std::string_view, Cpus> slots;
  for (HostTable table(bhosts, "bhosts -w"); table.read_row();) {
    const auto max_slots = table.get_count("max");
    if (!is_host_down(table) && max_slots) slots.emplace(table.get_host_name(), Cpus{*max_slots});
  }
  return slots;
}

// lshosts rounds sizes such as "251.5G" and "1.9T", so the upper bound adds one unit of the last digit.
MiB parse_size_upper_bound(const HostTable& table, std::string_view column_name) {
  const std::string_view text = table.get_cell(column_name);
  if (text.empty()) return MiB{unbounded};
  const auto size = parse_mebibytes(text, UnitBase::binary);
  if (!size || is_digit(text.back()))
    throw table.make_error(std::format("{} needs a unit, such as 64G, not '{}'", column_name, sanitize_text(text)));
  std::string last_digit(text);
  std::ranges::replace_if(last_digit, is_digit, '0');
  last_digit[last_digit.find_last_of('0')] = '1';
  const double rounding_step = parse_mebibytes(last_digit, UnitBase::binary).value_or(0);
  return round_down_mib(*size + (rounding_step > 1 ? rounding_step : 0));
}

NodeType read_host(const HostTable& table, Cpus slots) {
  NodeType type{
      .name = std::string(table.get_host_name()), .cpus = slots, .memory = parse_size_upper_bound(table, "maxmem")};
  if (table.has_column("maxtmp")) type.scratch = parse_size_upper_bound(table, "maxtmp");
  type.gres_known = false;
  type.features = split_tokens(table.get_cell("resources"), " \t()!");
  for (const char* column_name : {"type", "model", "cpuf", "ncpus", "maxmem"}) {
    const std::string_view value = table.get_cell(column_name);
    if (!value.empty() && !value.starts_with("UNKNOWN")) type.attributes.emplace(column_name, value);
  }
  if (!table.get_count("ncpus")) {  // the host was down, so its detected values are unreliable
    type.attributes.clear();
    type.cpus = Cpus{unbounded};
  }
  return type;
}

}  // namespace

std::vector<NodeType> read_hosts(const Listing& lshosts, const std::optional<Listing>& bhosts) {
  const auto slots_by_host = bhosts ? read_slots(*bhosts) : std::unordered_map<std::string_view, Cpus>();
  std::vector<NodeType> types;
  std::map<std::pair<std::string_view, Cpus>, std::size_t> type_index_by_shape;
  for (HostTable table(lshosts, "lshosts -w"); table.read_row();) {
    if (equals_ignore_case(table.get_cell("server"), "no")) continue;
    const auto slot_entry = slots_by_host.find(table.get_host_name());
    const Cpus slots = slot_entry == slots_by_host.end() ? Cpus{unbounded} : slot_entry->second;
    const auto [entry, is_new] = type_index_by_shape.try_emplace({table.get_text_after_host(), slots}, types.size());
    if (is_new) types.push_back(read_host(table, slots));
    types[entry->second].nodes.emplace_back(table.get_host_name());
  }
  if (types.empty()) throw InputError(lshosts.file, "no server host is listed");
  return types;
}

std::vector<std::string> find_down_hosts(const Listing& bhosts) {
  std::vector<std::string> hosts;
  for (HostTable table(bhosts, "bhosts -w"); table.read_row();) {
    if (is_host_down(table)) hosts.emplace_back(table.get_host_name());
  }
  return hosts;
}

std::vector<NodeType> isolate_hosts(std::vector<NodeType> types, const std::vector<std::string>& hosts) {
  const std::unordered_set<std::string_view> names_to_isolate(hosts.begin(), hosts.end());
  for (std::size_t index = types.size(); index-- > 0;) {
    std::vector<std::string> members = std::exchange(types[index].nodes, {});
    if (members.empty()) continue;
    const auto isolated_hosts = std::ranges::stable_partition(
        members, [&](const std::string& host) { return !names_to_isolate.contains(host); });
    for (const std::string& host : isolated_hosts) {
      NodeType& host_type = types.emplace_back(types[index]);
      host_type.name = host;
      host_type.count = 1;
      host_type.nodes = {host};
    }
    const std::int64_t remaining_count = types[index].count.value_or(std::ssize(members)) - std::ssize(isolated_hosts);
    types[index].name =
        remaining_count > 1 ? std::format("{}+{}", members.front(), remaining_count - 1) : members.front();
    types[index].count = remaining_count;
  }
  std::erase_if(types, [](const NodeType& type) { return type.count == 0; });
  return types;
}

}  // namespace snugjob::lsf
