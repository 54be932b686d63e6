// The subcommand interface. Each file in cli/commands/ registers its own implementation.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/config.hpp"

namespace CLI {
class App;
}

namespace snugjob {

// Binds options to variables. A name with dashes is an option ("-o,--output"); one without is positional ("FILE").
class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  void add_flag(const std::string& name, bool& target, const std::string& help);

  // For std::string, std::int64_t and double, std::optional of those, and std::vector<std::string>.
  template <typename Value>
  void add_option(const std::string& name, Value& target, const std::string& help);

  void add_choice(const std::string& name, std::string& target, const std::vector<std::string>& choices,
                  const std::string& help);

  // Adds --format, which defaults to choices.front(), and --json as an alias for --format json.
  void add_format_option(std::string& target, const std::vector<std::string>& choices = {"text", "json"});

 private:
  CLI::App& app_;
};

struct Invocation {
  std::optional<std::string> config_option;     // --config
  std::vector<std::string> trailing_arguments;  // the arguments after "--", unparsed

  [[nodiscard]] Config read_config() const { return load_config(get_config_path(config_option)); }
};

enum ExitCode { exit_success = 0, exit_failure = 1, exit_error = 2 };

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare_options(Options& options) = 0;

  // Prints results to standard output and diagnostics to standard error. An exception yields exit_error.
  virtual ExitCode run(const Invocation& invocation) = 0;
};

void register_command(const char* name, const char* summary, std::unique_ptr<Command> command);

template <typename CommandType>
struct CommandRegistration {
  CommandRegistration(const char* name, const char* summary) {
    register_command(name, summary, std::make_unique<CommandType>());
  }
};

// Prints "snugjob: MESSAGE" to standard error.
void print_diagnostic(const std::string& message);

}  // namespace snugjob
