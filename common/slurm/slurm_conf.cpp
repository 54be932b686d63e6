#include "slurm/slurm_conf.hpp"

#include <format>

#include "base/strings.hpp"
#include "formats/input_checks.hpp"

namespace snugjob::slurm {
namespace {

constexpr int max_include_depth = 16;
constexpr int max_includes = 10000;

// Limits on a file together with all files that it includes.
constexpr std::size_t max_total_bytes = std::size_t{64} << 20;
constexpr std::size_t max_conf_lines = 300000;

std::string resolve_sibling_path(const std::string& file, std::string_view name) {
  return (name.starts_with('/') ? "" : file.substr(0, file.rfind('/') + 1)).append(name);
}

// Appends `text` to `line`, without its comment and escapes. Returns true if a trailing backslash continues it.
bool append_physical_line(std::string_view text, std::string& line) {
  for (std::size_t special_index = text.find_first_of("#\\"); special_index != std::string_view::npos;
       special_index = text.find_first_of("#\\")) {
    line += text.substr(0, special_index);
    if (text[special_index] == '#') return false;
    text.remove_prefix(special_index + 1);
    if (trim(text).empty()) return true;
    line += text.front();
    text.remove_prefix(1);
  }
  line += text;
  return false;
}

// Reads the lines of a file and of all files that it includes, in order.
class ConfReader {
 public:
  explicit ConfReader(const FileReader& read) : read_(read) {}

  std::vector<ConfLine> read_all_lines(const std::string& path, const std::string& content) && {
    read_file(path, content, 0);
    return std::move(conf_lines_);
  }

 private:
  void read_file(const std::string& path, const std::string& content, int depth) {
    check_line_endings(path, content);
    total_bytes_ += content.size();
    if (total_bytes_ > max_total_bytes) throw InputError(path, "over the limit of 64 MiB for all included files");
    std::string line;
    std::int64_t line_number = 0;
    std::int64_t first_line_number = 1;
    for (std::string_view text, rest = strip_bom(content); !rest.empty();) {
      std::tie(text, rest) = split_once(rest, '\n');
      ++line_number;
      if (append_physical_line(text, line) && !rest.empty()) continue;
      if (!trim(line).empty()) read_line(trim(line), path, first_line_number, depth);
      line.clear();
      first_line_number = line_number + 1;
    }
  }

  void read_line(std::string_view line, const std::string& path, std::int64_t line_number, int depth) {
    constexpr std::string_view include = "include";
    if (line.size() > include.size() && is_space(line[include.size()]) &&
        equals_ignore_case(line.substr(0, include.size()), include)) {
      if (depth == max_include_depth || ++include_count_ > max_includes) {
        throw InputError(
            path, line_number,
            std::format("Include exceeds the limit of {} nesting levels or {} files", max_include_depth, max_includes));
      }
      const std::string included_path =
          resolve_sibling_path(path, expand_cluster_name(trim(line.substr(include.size()))));
      read_file(included_path, read_included_file(included_path, path, line_number), depth + 1);
      return;
    }
    if (conf_lines_.size() == max_conf_lines)
      throw InputError(path, line_number, std::format("more than {} lines of settings", max_conf_lines));
    conf_lines_.push_back(ConfLine::parse(line, std::format("{}:{}", path, line_number), true));
    if (const auto name = conf_lines_.back().find("clustername")) cluster_name_ = to_lowercase(*name);
  }

  [[nodiscard]] std::string read_included_file(const std::string& included_path, const std::string& path,
                                               std::int64_t line_number) const {
    try {
      return read_(included_path);
    } catch (const SystemError& error) {
      throw SystemError(path, line_number, error.what());
    } catch (const InputError& error) {
      throw InputError(path, line_number, error.what());
    }
  }

  [[nodiscard]] std::string expand_cluster_name(std::string_view name) const {
    std::string result(name);
    const std::size_t index = result.find("%c");
    return index == std::string::npos ? result : result.replace(index, 2, cluster_name_);
  }

  const FileReader& read_;
  std::vector<ConfLine> conf_lines_;
  std::string cluster_name_;
  int include_count_ = 0;
  std::size_t total_bytes_ = 0;
};

std::optional<std::vector<ConfLine>> read_optional_file(const std::string& path, const FileReader& read) {
  try {
    return ConfReader(read).read_all_lines(path, read(path));
  } catch (const Error&) {
    return {};
  }
}

// Applies the accumulated NodeName=DEFAULT or PartitionName=DEFAULT values to subsequent lines.
class LineDefaults {
 public:
  void add_line(ConfLine conf_line, std::vector<ConfLine>& conf_lines) {
    for (const auto& [key, value] : defaults_.pairs()) copied_bytes_ += key.size() + value.size();
    if (copied_bytes_ > max_total_bytes)
      throw InputError(conf_line.location(), "over the limit of 64 MiB, with DEFAULT lines applied");
    conf_line.apply_defaults(defaults_);
    if (equals_ignore_case(conf_line.pairs().front().second, "default")) {
      defaults_ = std::move(conf_line);
    } else {
      conf_lines.push_back(std::move(conf_line));
    }
  }

 private:
  ConfLine defaults_;
  std::size_t copied_bytes_ = 0;
};

void add_settings(const ConfLine& conf_line, ConfLine& settings) {
  for (const auto& [key, value] : conf_line.pairs()) settings.set(key, value);
}

}  // namespace

Cluster read_slurm_conf(const std::string& path, const FileReader& read) {
  Cluster cluster{.settings = ConfLine(path),
                  .gres = read_optional_file(resolve_sibling_path(path, "gres.conf"), read)};
  LineDefaults node_defaults;
  LineDefaults partition_defaults;
  for (ConfLine& conf_line : ConfReader(read).read_all_lines(path, read(path))) {
    const std::string kind = conf_line.pairs().front().first;
    if (kind == "nodename") {
      node_defaults.add_line(std::move(conf_line), cluster.nodes);
    } else if (kind == "partitionname") {
      partition_defaults.add_line(std::move(conf_line), cluster.partitions);
    } else if (kind == "nodeset") {
      cluster.node_sets.push_back(std::move(conf_line));
    } else if (kind != "downnodes" && kind != "frontendname") {
      add_settings(conf_line, cluster.settings);
    }
  }
  return cluster;
}

std::optional<ConfLine> read_sibling_settings(const std::string& slurm_conf, const std::string& name,
                                              const FileReader& read) {
  const auto conf_lines = read_optional_file(resolve_sibling_path(slurm_conf, name), read);
  if (!conf_lines) return {};
  ConfLine settings(resolve_sibling_path(slurm_conf, name));
  for (const ConfLine& conf_line : *conf_lines) add_settings(conf_line, settings);
  return settings;
}

}  // namespace snugjob::slurm
