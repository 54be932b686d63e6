// The program's entry point: parses the command line and runs the chosen command.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <map>
#include <print>

#include "command.hpp"

namespace snugjob {
namespace {

struct RegisteredCommand {
  const char* summary;
  std::unique_ptr<Command> command;
};

std::map<std::string, RegisteredCommand>& get_command_registry() {
  static std::map<std::string, RegisteredCommand> commands;
  return commands;
}

int dispatch_command(std::vector<std::string> arguments) {
  Invocation invocation;
  // CLI11 parses an argument such as "[a,b]" as a list, so the sbatch or bsub command line is removed first.
  if (const auto separator = std::ranges::find(arguments, "--"); separator != arguments.end()) {
    invocation.trailing_arguments.assign(separator + 1, arguments.end());
    arguments.erase(separator, arguments.end());
  }

  CLI::App app("Fits Slurm and LSF jobs to what they use, and to the machines that exist.", "snugjob");
  app.set_version_flag("--version", "snugjob " SNUGJOB_VERSION);
  app.require_subcommand(0, 1);
  const auto add_config_option = [&](CLI::App& parser) {
    Options(parser).add_option("--config", invocation.config_option,
                               "Configuration file (default: $SNUGJOB_CONFIG, or /etc/snugjob/snugjob.json)");
  };
  add_config_option(app);
  for (const auto& [name, entry] : get_command_registry()) {
    CLI::App& subcommand = *app.add_subcommand(name, entry.summary);
    Options options(subcommand);
    entry.command->declare_options(options);
    add_config_option(subcommand);
  }

  std::ranges::reverse(arguments);  // CLI::App::parse() expects reverse order
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_success : exit_error;
  }
  if (app.get_subcommands().empty()) {
    std::print(stderr, "{}", app.help());
    return exit_error;
  }
  return get_command_registry().at(app.get_subcommands().front()->get_name()).command->run(invocation);
}

}  // namespace

void Options::add_flag(const std::string& name, bool& target, const std::string& help) {
  app_.add_flag(name, target, help);
}

template <typename Value>
void Options::add_option(const std::string& name, Value& target, const std::string& help) {
  CLI::Option* const option = app_.add_option(name, target, help);
  // A repeatable option takes one value per occurrence, so that it does not consume positional arguments.
  if (name.starts_with('-')) option->allow_extra_args(false);
}

template void Options::add_option(const std::string&, std::string&, const std::string&);
template void Options::add_option(const std::string&, std::int64_t&, const std::string&);
template void Options::add_option(const std::string&, double&, const std::string&);
template void Options::add_option(const std::string&, std::optional<std::string>&, const std::string&);
template void Options::add_option(const std::string&, std::optional<std::int64_t>&, const std::string&);
template void Options::add_option(const std::string&, std::optional<double>&, const std::string&);
template void Options::add_option(const std::string&, std::vector<std::string>&, const std::string&);

void Options::add_choice(const std::string& name, std::string& target, const std::vector<std::string>& choices,
                         const std::string& help) {
  app_.add_option(name, target, help)->transform(CLI::IsMember(choices, CLI::ignore_case));
}

void Options::add_format_option(std::string& target, const std::vector<std::string>& choices) {
  target = choices.front();
  add_choice("--format", target, choices, "Output format (default: " + target + ")");
  app_.add_flag_callback("--json", [&target] { target = "json"; }, "Short for --format json");
}

void register_command(const char* name, const char* summary, std::unique_ptr<Command> command) {
  get_command_registry().emplace(name, RegisteredCommand{summary, std::move(command)});
}

void print_diagnostic(const std::string& message) { std::println(stderr, "snugjob: {}", message); }

}  // namespace snugjob

int main(int argc, char** argv) {
  try {
    const int status = snugjob::dispatch_command({argv + 1, argv + argc});
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    std::perror("snugjob: cannot write to standard output");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "snugjob: %s\n", error.what());
  }
  return snugjob::exit_error;
}
