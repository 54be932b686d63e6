#include "slurm/sbatch/option_parser.hpp"

#include <algorithm>
#include <format>

#include "base/error.hpp"
#include "base/strings.hpp"

namespace snugjob::slurm {
namespace {

constexpr std::size_t max_directive_tokens = 100000;

enum class ArgumentKind { required, optional, none };

struct OptionSpec {
  std::string name;
  char short_name;
  ArgumentKind argument_kind;
};

// From src/common/slurm_opt.c of Slurm 22.05 to 26.11, as "name" or "name:letter".
constexpr std::string_view options_with_values =
    "accel-bind account:A acctg-freq array:a batch bb bbf bcast-exclude begin:b chdir:D cluster cluster-constraint "
    "clusters:M comment constraint:C container container-id container-type context core-spec:S cores-per-socket "
    "cpu-bind cpu-freq cpu_bind cpus-per-gpu cpus-per-task:c deadline delay-boot dependency:d distribution:m epilog "
    "error:e exclude:x export export-file extra extra-node-info:B gid gpu-bind gpu-freq gpus:G gpus-per-node "
    "gpus-per-socket gpus-per-task gres gres-flags het-group hint ignore-signals input:i job-name:J jobid "
    "kill-on-invalid-dep kv layout licenses:L mail-type mail-user max-pids mcs-label mem mem-bind mem-per-cpu "
    "mem-per-gpu mem-update mincpus mpi msg-timeout network nodefile:F nodelist:w nodes:N ntasks:n ntasks-per-core "
    "ntasks-per-gpu ntasks-per-node ntasks-per-socket ntasks-per-tres open-mode output:o pack-group partition:p power "
    "prefer priority profile prolog qos:q relative:r relay-io reservation resources runtime segment signal "
    "slurmd-debug sockets-per-node step-dependency switches task-epilog task-prolog tasks-per-node thread-spec "
    "threads:T threads-per-core time:t time-min tmp treewidth tres-bind tres-per-task uid user wait-all-nodes wckey "
    "wrap";
constexpr std::string_view options_with_attached_values =
    "bcast compress exclusive external-launcher get-user-env immediate:I kill-command kill-on-bad-exit:K nice "
    "no-kill:k oom-kill-step overlap propagate pty requeue resv-ports send-libs x11";
constexpr std::string_view options_without_values =
    "async bell consolidate-segments contiguous disable-status:X exact external hold:H ignore-pbs interactive label:l "
    "multi-prog no-allocate:Z no-bell no-requeue no-shell overcommit:O oversubscribe:s parsable preserve-env:E quiet:Q "
    "quit-on-interrupt reboot spread-job spread-segments stepmgr test-only unbuffered:u use-min-nodes verbose:v "
    "wait-for-children whole";

std::vector<OptionSpec> make_option_table(bool is_sbatch) {
  std::vector<OptionSpec> option_table{{"wait", 'W', is_sbatch ? ArgumentKind::none : ArgumentKind::required}};
  for (const auto& [list, argument_kind] : {std::pair(options_with_values, ArgumentKind::required),
                                            std::pair(options_with_attached_values, ArgumentKind::optional),
                                            std::pair(options_without_values, ArgumentKind::none)}) {
    for (const std::string& entry : split_tokens(list)) {
      const auto [name, short_name] = split_once(entry, ':');
      option_table.push_back({std::string(name), short_name.empty() ? '\0' : short_name.front(), argument_kind});
    }
  }
  return option_table;
}

// As in getopt_long, `name` may be any unambiguous prefix of a long option.
const OptionSpec* find_long_option(const std::vector<OptionSpec>& option_table, std::string_view name) {
  std::vector<const OptionSpec*> prefix_matches;
  for (const OptionSpec& option : option_table) {
    if (option.name == name) return &option;
    if (option.name.starts_with(name)) prefix_matches.push_back(&option);
  }
  if (prefix_matches.size() > 1)
    throw InputError(std::format("--{} is ambiguous: it matches --{} and --{}", sanitize_text(name),
                                 prefix_matches[0]->name, prefix_matches[1]->name));
  return prefix_matches.empty() ? nullptr : prefix_matches.front();
}

std::string take_option_value(std::span<const std::string>& tokens, const OptionSpec& option) {
  if (tokens.empty()) throw InputError(std::format("--{} needs a value", option.name));
  return std::exchange(tokens, tokens.subspan(1)).front();
}

Option take_long_option(std::string_view token, std::span<const std::string>& tokens,
                        const std::vector<OptionSpec>& option_table) {
  const auto [name, value] = split_once(token, '=');
  const OptionSpec* const option = find_long_option(option_table, name);
  if (option == nullptr) return {std::string(name), std::string(value), false};
  return {option->name, option->argument_kind == ArgumentKind::required && name == token
                            ? take_option_value(tokens, *option)
                            : std::string(value)};
}

void take_short_options(std::string_view short_names, std::span<const std::string>& tokens,
                        const std::vector<OptionSpec>& option_table, std::vector<Option>& options) {
  while (!short_names.empty()) {
    const auto option = std::ranges::find_if(
        option_table, [&](const OptionSpec& spec) { return spec.short_name == short_names.front(); });
    if (option == option_table.end())
      throw InputError(std::format("-{} is not a Slurm option", sanitize_text(short_names.substr(0, 1))));
    short_names.remove_prefix(1);
    options.push_back({option->name});
    if (option->argument_kind == ArgumentKind::none) continue;
    options.back().value = short_names.empty() && option->argument_kind == ArgumentKind::required
                               ? take_option_value(tokens, *option)
                               : std::string(short_names);
    return;
  }
}

// sbatch handles quotes and backslashes as a shell does. An unquoted '#' starts a comment.
void append_directive_tokens(std::string_view line, std::vector<std::string>& tokens) {
  char quote = 0;
  bool in_token = false;
  for (std::size_t index = 0; index < line.size() && (quote != 0 || line[index] != '#'); ++index) {
    const bool was_in_token = std::exchange(in_token, quote != 0 || !is_space(line[index]));
    if (!in_token) continue;
    if (!was_in_token) tokens.emplace_back();
    if (tokens.size() > max_directive_tokens)
      throw InputError(std::format("more than {} tokens in #SBATCH lines", max_directive_tokens));
    if (line[index] == quote || (quote == 0 && (line[index] == '"' || line[index] == '\''))) {
      quote = quote == 0 ? line[index] : '\0';
    } else {
      index += line[index] == '\\' && index + 1 < line.size() ? 1 : 0;
      tokens.back() += line[index];
    }
  }
}

}  // namespace

std::vector<Option> take_options(std::span<const std::string>& tokens, bool is_sbatch) {
  const std::vector<OptionSpec> option_table = make_option_table(is_sbatch);
  std::vector<Option> options;
  while (!tokens.empty() && tokens.front().size() > 1 && tokens.front().starts_with('-')) {
    const std::string_view token = std::exchange(tokens, tokens.subspan(1)).front();
    if (token == "--") break;
    if (token.starts_with("--")) {
      options.push_back(take_long_option(token.substr(2), tokens, option_table));
    } else {
      take_short_options(token.substr(1), tokens, option_table, options);
    }
  }
  return options;
}

std::vector<std::string> extract_directive_tokens(std::string_view script) {
  constexpr std::string_view marker = "#SBATCH";
  std::vector<std::string> tokens;
  script = strip_bom(script);
  for (std::string_view line; !script.empty();) {
    std::tie(line, script) = split_once(script, '\n');
    if (!trim(line).empty() && !trim(line).starts_with('#')) break;
    if (!line.starts_with(marker)) continue;
    const std::string rest = to_lowercase(trim(line.substr(marker.size())));
    append_directive_tokens(rest == "hetjob" || rest == "packjob" ? ":" : line.substr(marker.size()), tokens);
  }
  return tokens;
}

}  // namespace snugjob::slurm
