#include "core/classify/script_scan.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.hpp"
#include "core/classify/marker_search.hpp"

namespace snugjob {
namespace {

// Returns text up to the first newline that is not escaped by a backslash.
std::string_view get_logical_line(std::string_view text) {
  std::size_t end = text.find('\n');
  while (end != std::string_view::npos && end > 0 && text[end - 1] == '\\') end = text.find('\n', end + 1);
  return text.substr(0, end);
}

std::string_view take_next_token(std::string_view& text) {
  const auto is_token_separator = [](char c) { return is_space(c) || c == '=' || c == '"' || c == '\'' || c == '\\'; };
  const auto* const start = std::ranges::find_if_not(text, is_token_separator);
  const auto* const end = std::find_if(start, text.end(), is_token_separator);
  text = {end, text.end()};
  return {start, end};
}

bool is_slurm_variable(std::string_view value) { return value.starts_with("$SLURM_") || value.starts_with("${SLURM_"); }

// Also scans the options of the program that srun launches: finding where srun's options end requires its option table.
bool has_explicit_resources(std::string_view line) {
  std::string_view token = take_next_token(line);
  // A variable that holds options may set any resource. Other variables are assumed to hold the program's command line.
  const std::string name = to_lowercase(token.starts_with('$') ? token : "");
  if (name.contains("opt") || name.contains("arg") || name.contains("flag") || name.contains("param")) return true;
  for (; !token.empty(); token = take_next_token(line)) {
    const bool is_long_option =
        token.starts_with("--mem") || token.starts_with("--cpus-per") || token == "--tres-per-task";
    if (token == "--mem-bind" || !(is_long_option || token.starts_with("-c"))) continue;
    const std::string_view value = is_long_option || token.size() == 2 ? take_next_token(line) : token.substr(2);
    const bool is_amount = is_long_option || (!value.empty() && (is_digit(value.front()) || value.front() == '$'));
    if (is_amount && !is_slurm_variable(value)) return true;
  }
  return false;
}

// Whether `text` has the shell's "&" operator, as opposed to "&&", "|&" or a redirection.
bool has_background_operator(std::string_view text) {
  for (std::size_t position = text.find('&', 1); position != std::string_view::npos;
       position = text.find('&', position + 1)) {
    const std::string_view rest = text.substr(position + 1);
    if (!std::string_view("&|<>").contains(text[position - 1]) && !rest.starts_with('&') && !rest.starts_with('>'))
      return true;
  }
  return false;
}

// Whether the last line of `text` names a program that runs its arguments in parallel.
bool ends_with_parallel_launcher(std::string_view text) {
  const std::string_view line = text.substr(text.rfind('\n') + 1);
  return line.contains("parallel") || line.contains("xargs");
}

MiB parse_heap_with_overhead(std::string_view text) {
  const std::size_t digit_count = std::min(text.find_first_not_of("0123456789"), text.size());
  const bool has_unit = digit_count < text.size() && is_letter(text[digit_count]);
  const auto heap =
      parse_mebibytes(text.substr(0, digit_count + (has_unit ? 1 : 0)), UnitBase::binary, 1.0 / (1 << 20));
  // Metaspace, thread stacks and the garbage collector's tables are allocated outside the heap.
  return heap ? round_up_mib(*heap * 1.1 + 256) : MiB{0};
}

// Sets is_workflow_driver if the line that `rest` begins has one of `arguments`. Returns the length of that line.
std::size_t scan_driver_arguments(std::string_view rest, std::initializer_list<std::string_view> arguments,
                                  ScriptInfo& info) {
  std::string_view line = get_logical_line(rest);
  const std::size_t line_length = line.size();
  for (auto token = take_next_token(line); !token.empty() && !info.is_workflow_driver; token = take_next_token(line))
    info.is_workflow_driver = std::ranges::contains(arguments, token);
  return line_length;
}

// `rest` is the end of `script`, after an "srun". Returns the length of that line.
std::size_t scan_step(std::string_view script, std::string_view rest, bool is_first_step, ScriptInfo& info) {
  const std::string_view line = get_logical_line(rest);
  info.has_fixed_step_resources = info.has_fixed_step_resources || has_explicit_resources(line);
  // The "&" may follow a subshell, a loop or a function call, so any after the first srun counts.
  info.requires_reserved_cpus = info.requires_reserved_cpus || (is_first_step && has_background_operator(rest)) ||
                                ends_with_parallel_launcher(script.substr(0, script.size() - rest.size())) ||
                                line.contains("--cpus-per-gpu") || line.contains("--tres-per-task");
  return line.size();
}

enum class Marker {
  nextflow,
  snakemake,
  cromwell,
  toil,
  toil_option,
  sbatch,
  srun,
  step_cpus,
  attempt,
  directive,
  heap
};

// In the order of Marker. "--batchSystem" is an option of a Toil workflow in Python.
constexpr MarkerSearch marker_search(
    std::to_array<std::string_view>({"nextflow", "snakemake ", "cromwell", "toil-", "--batchSystem", "sbatch ", "srun",
                                     "SRUN_CPUS_PER_TASK=", "--attempt", "#SNUGJOB", "-Xmx"}));

std::string_view get_short_token(std::string_view text) {
  text = text.substr(0, 16);
  return take_next_token(text);
}

}  // namespace

ScriptInfo scan_script(std::string_view script) {
  ScriptInfo info;
  bool has_steps = false;
  marker_search.for_each_match(script, [&](std::size_t index, std::string_view rest) -> std::size_t {
    switch (static_cast<Marker>(index)) {
      case Marker::nextflow:
        return scan_driver_arguments(rest, {"run", "kuberun"}, info);
      case Marker::cromwell:
        return scan_driver_arguments(rest, {"run", "server"}, info);
      case Marker::toil:
        return scan_driver_arguments(rest, {"cwl-runner", "wdl-runner"}, info);
      case Marker::sbatch:
        return scan_driver_arguments(rest, {"--wait", "-W"}, info);
      case Marker::srun:
        return scan_step(script, rest, !std::exchange(has_steps, true), info);
      case Marker::snakemake:
      case Marker::toil_option:
        info.is_workflow_driver = true;
        break;
      case Marker::step_cpus:
        info.has_fixed_step_resources = info.has_fixed_step_resources || !is_slurm_variable(get_short_token(rest));
        break;
      case Marker::attempt:
        info.is_retry = info.is_retry || parse_integer(get_short_token(rest)) > 1;
        break;
      case Marker::directive:
        info.opts_out = info.opts_out || to_lowercase(get_short_token(rest)).starts_with("off");
        break;
      case Marker::heap:
        info.java_heap = std::max(info.java_heap, parse_heap_with_overhead(rest.substr(0, 24)));
        break;
    }
    return 0;
  });
  return info;
}

}  // namespace snugjob
