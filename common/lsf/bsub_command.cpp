#include "lsf/bsub_command.hpp"

#include <algorithm>
#include <format>
#include <span>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "formats/input_checks.hpp"

namespace snugjob::lsf {
namespace {

constexpr std::string_view boolean_flags =
    "-ar -B -datachk -H -hl -I -Ip -Is -IS -ISp -ISs -IX -K -N -Ne -O -r -rn -ti -tty -ul -x -XF -Zs";
constexpr std::string_view flags_with_values =
    "-a -alloc_flags -app -b -C -c -clusters -cn_cu -cn_mem -core_isolation -csm -cwd -D -data -datagrp -E "
    "-Ep -e -env -eo -eptl -ext -extsched -F -f -freq -G -g -gpu -hostfile -i -is -J -Jd -jobaff -jsm -k -L -ln_mem "
    "-ln_slots -Lp -M -m -mig -n -network -nnodes -notify -o -oo -outdir -P -p -ptl -Q -q -R -rcacct -rnc -S -s -sla "
    "-smt -sp -stage -step_cgroup -T -t -U -u -v -W -We -w -wa -wt -Z";

struct Flag {
  std::string name;
  std::optional<std::string> value;  // unset: the value is the next argument
};

// A value may be attached to its flag, as in -M3500; the longest matching flag name is used.
Flag parse_flag(const std::string& token, bool is_bmod) {
  static const std::vector<std::string> boolean_names = split_tokens(boolean_flags);
  static const std::vector<std::string> value_names = split_tokens(flags_with_values);
  if (std::ranges::contains(boolean_names, token)) return {token.starts_with("-I") ? "-I" : token, "Y"};
  if (std::ranges::contains(value_names, token)) return {token};
  const std::string stem = token.substr(0, token.size() - 1);
  if (is_bmod && token.ends_with('n') &&
      (std::ranges::contains(boolean_names, stem) || std::ranges::contains(value_names, stem)))
    return {stem, ""};
  if (std::ranges::contains(split_tokens("-pack -json -yaml -jsdl -jsdl_strict"), token)) {
    throw InputError(std::format("option {} is not supported; pass one job's options on the command line", token));
  }
  std::string longest_match;
  for (const std::string& name : value_names) {
    if (token.starts_with(name) && name.size() > longest_match.size()) longest_match = name;
  }
  if (longest_match.empty()) throw InputError(std::format("unknown option {}", sanitize_text(token)));
  return {longest_match, token.substr(longest_match.size())};
}

std::int64_t parse_count(std::string_view text, const Flag& flag) {
  const auto count = parse_integer(trim(text));
  if (count && *count >= 0 && *count <= unbounded) return *count;
  throw InputError(std::format("invalid value for {}: '{}'", flag.name, sanitize_text(flag.value.value_or(""))));
}

void apply_flag(const Flag& flag, JobOptions& options) {
  const std::string value = flag.value.value_or("");
  if (flag.name == "-n" && !value.empty()) {
    const auto [min_tasks, max_tasks] = split_once(value, ',');
    options.min_tasks = std::to_string(parse_count(min_tasks, flag));
    options.max_tasks = std::to_string(parse_count(max_tasks.empty() ? min_tasks : max_tasks, flag));
  } else if (flag.name == "-W" && !value.empty()) {
    const auto [first, second] = split_once(split_once(value, '/').first, ':');
    const std::int64_t count = parse_count(first, flag);
    const Seconds limit = second.empty() ? minutes(count) : hours(count) + minutes(parse_count(second, flag));
    options.run_seconds = std::to_string(limit.value);
  } else {
    for (const OptionName& option : option_names) {
      if (option.flag == flag.name) set_option(options, option.field, value);
    }
  }
}

// Applies the leading flags of `rest` to `options`, and returns the arguments after them.
std::span<const std::string> parse_flags(std::span<const std::string> rest, JobOptions& options) {
  while (!rest.empty() && rest.front().starts_with('-')) {
    Flag flag = parse_flag(rest.front(), !options.modify.empty());
    if (!flag.value) {
      if (rest.size() < 2) throw InputError(std::format("{} needs a value", flag.name));
      rest = rest.subspan(1);
      flag.value = rest.front();
    }
    apply_flag(flag, options);
    rest = rest.subspan(1);
  }
  return rest;
}

// Tokenizes a #BSUB line: quotes group, there is no escape character, and a token starting with '#' begins a comment.
std::vector<std::string> split_directive(std::string_view text) {
  std::vector<std::string> tokens;
  for (text = trim(text); !text.empty() && text.front() != '#'; text = trim(text)) {
    std::string& token = tokens.emplace_back();
    char quote = 0;
    for (; !text.empty() && (quote != 0 || !is_space(text.front())); text.remove_prefix(1)) {
      const char c = text.front();
      if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
        quote = quote == 0 ? c : '\0';
      } else {
        token += c;
      }
    }
  }
  return tokens;
}

JobOptions parse_script(std::string_view script) {
  check_line_endings("standard input", script);
  JobOptions options;
  std::vector<std::string> lines;
  for (const std::string_view line : split(script.substr(0, script.find_last_not_of("\r\n") + 1), '\n')) {
    lines.emplace_back(trim(line));
    const std::string_view comment = line.starts_with('#') ? trim(line.substr(1)) : "";
    if (!comment.starts_with("BSUB") || !trim(comment.substr(4)).starts_with('-')) continue;
    try {
      parse_flags(split_directive(comment.substr(4)), options);
    } catch (const InputError& error) {
      throw InputError("standard input", std::ssize(lines), error.what());
    }
  }
  options.command = join(lines, ";");
  return options;
}

std::string format_command(std::span<const std::string> command) {
  std::vector<std::string> quoted_arguments;
  for (const std::string& token : command) {
    quoted_arguments.push_back(!quoted_arguments.empty() && token.contains(" ") ? '"' + token + '"' : token);
  }
  return join(quoted_arguments, " ");
}

std::string quote_for_shell(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return is_letter(c) || is_digit(c); })) return std::string(text);
  std::string quoted = "'";
  for (const char c : sanitize_text(text, text.size())) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

}  // namespace

JobOptions read_command_line(const std::vector<std::string>& arguments,
                             const std::function<std::string()>& read_stdin) {
  JobOptions options{.modify = arguments.at(0).ends_with("bmod") ? "Y" : ""};
  const auto command = parse_flags(std::span(arguments).subspan(1), options);
  if (!options.modify.empty()) return options;
  options.command = format_command(command);
  if (!command.empty()) return options;
  const JobOptions script_options = parse_script(strip_bom(read_stdin()));
  for (const OptionName& option : option_names) {
    if ((options.*option.field).empty()) options.*option.field = script_options.*option.field;
  }
  return options;
}

std::string format_changed_flags(const JobOptions& before, const JobOptions& after) {
  std::vector<std::string> flags;
  std::vector<std::string> removed_flags;
  for (const OptionName& option : option_names) {
    const std::string& value = after.*option.field;
    if (option.flag.empty() || value == before.*option.field) continue;
    if (value.empty()) {
      removed_flags.push_back(std::format("without {}", option.flag));
    } else {
      flags.push_back(std::format("{} {}", option.flag, quote_for_shell(value)));
    }
  }
  flags.insert(flags.end(), removed_flags.begin(), removed_flags.end());
  return join(flags, " ");
}

}  // namespace snugjob::lsf
