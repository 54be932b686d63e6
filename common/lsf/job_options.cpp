#include "lsf/job_options.hpp"

#include <algorithm>
#include <format>
#include <vector>

#include "base/strings.hpp"

namespace snugjob::lsf {
namespace {

struct Assignment {
  std::string_view variable;
  std::string value;
};

bool is_assignment(std::string_view line) {
  const std::size_t end = line.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  return line.starts_with("LS") && end != std::string_view::npos && line[end] == '=';
}

bool is_unclosed(std::string_view value) {
  return value.starts_with('"') && (value.size() == 1 || !value.ends_with('"'));
}

// Only the outer quotes are reliable delimiters, because a value that ends in a backslash also ends in \".
std::string unquote_value(std::string_view value, bool escaped) {
  if (!value.starts_with('"')) return std::string(value == "SUB_RESET" ? "" : value);
  value = value.substr(1, value.size() - (is_unclosed(value) ? 1 : 2));
  std::string result;
  for (std::size_t index = 0; index < value.size(); ++index) {
    if (!escaped || !value.substr(index).starts_with("\\\"")) result += value[index];
  }
  return result;
}

// LSB_SUB_COMMAND_LINE is not escaped, so its lines can look like assignments. Its value therefore extends at least to
// the last line that ends in a quote and is not an assignment.
std::vector<Assignment> parse_assignments(std::string_view text) {
  std::vector<std::string_view> lines = split(strip_bom(text), '\n');
  std::size_t last_closing_line_index = 0;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    lines[index] = trim(lines[index]);
    if (lines[index].ends_with('"') && !is_assignment(lines[index])) last_closing_line_index = index;
  }
  std::vector<Assignment> assignments;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    if (!is_assignment(lines[index])) continue;
    const auto [variable, first_line] = split_once(lines[index], '=');
    const bool is_command = variable == "LSB_SUB_COMMAND_LINE";
    std::string value(first_line);
    while (index + 1 < lines.size() && (is_unclosed(value) || (is_command && index < last_closing_line_index))) {
      value.append("\n").append(lines[++index]);
    }
    assignments.push_back({variable, unquote_value(value, !is_command)});
  }
  return assignments;
}

OptionField find_option_field(std::string_view variable) {
  if (variable.ends_with("GPU_REQ")) return &JobOptions::gpu;
  if (variable.ends_with("CLUSTERS")) return &JobOptions::clusters;
  if (variable == "LSB_SUB_EXLUSIVE") return &JobOptions::exclusive;  // as IBM's manuals spell it
  if (variable == "LSB_SUB_NUM_TASKS") return &JobOptions::min_tasks;
  if (variable == "LSB_SUB_MAX_NUM_TASKS") return &JobOptions::max_tasks;
  for (const OptionName& option : option_names) {
    if (option.variable == variable) return option.field;
  }
  return nullptr;
}

}  // namespace

void set_option(JobOptions& options, OptionField field, std::string_view value) {
  std::string& current_value = options.*field;
  if (field == &JobOptions::requirement && !current_value.empty()) {
    current_value.append(" ").append(value);
  } else {
    current_value = field == &JobOptions::hosts ? trim(value) : value;
  }
}

JobOptions parse_parameter_file(std::string_view text, std::string_view gpu_variable) {
  JobOptions options;
  for (const auto& [variable, value] : parse_assignments(text)) {
    const OptionField field = variable == gpu_variable ? &JobOptions::gpu : find_option_field(variable);
    if (field != nullptr) set_option(options, field, value);
    if (variable == "LSB_SUB_NUM_TASKS") options.has_num_tasks_variable = true;
  }
  if (!options.modify.empty()) options.command.clear();  // for bmod it contains the job id
  return options;
}

void apply_modify_file(std::string_view text, JobOptions& options) {
  for (const auto& [variable, value] : parse_assignments(text)) {
    if (const OptionField field = find_option_field(variable)) options.*field = value;
  }
}

bool is_representable(std::string_view value) {
  constexpr std::size_t max_value_length = 4000;  // LSF copies into buffers of 4 KiB
  const auto is_unsafe_character = [](char c) { return c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' '; };
  return value.size() < max_value_length && std::ranges::none_of(value, is_unsafe_character);
}

std::optional<std::string> format_modify_file(const JobOptions& before, const JobOptions& after) {
  std::string text;
  for (const OptionName& option : option_names) {
    const std::string& value = after.*option.field;
    if (value == before.*option.field) continue;
    if (!is_representable(value)) return {};
    text += std::format("{0}={1}{2}{1}\n", option.variable, option.is_unquoted ? "" : "\"", value);
  }
  // LSF warns the user about unknown variables, so these are written only if the parameter file had LSB_SUB_NUM_TASKS.
  if (after.has_num_tasks_variable && after.min_tasks != before.min_tasks) {
    text += std::format("LSB_SUB_NUM_TASKS={}\nLSB_SUB_MAX_NUM_TASKS={}\n", after.min_tasks, after.max_tasks);
  }
  return text;
}

}  // namespace snugjob::lsf
