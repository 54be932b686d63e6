// The options of one bsub or bmod as LSF passes them to an esub, and the parameter and modify file formats.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace snugjob::lsf {

inline constexpr std::size_t max_parameter_file_bytes = std::size_t{4} << 20;

// An empty string means unset, or reset by bmod. An enabled boolean option is "Y".
struct JobOptions {
  std::string name;
  std::string description;
  std::string project;
  std::string queues;
  std::string hosts;
  std::string requirement;  // all -R values, joined by spaces
  std::string gpu;
  std::string min_tasks;
  std::string max_tasks;
  std::string memory_limit;
  std::string run_seconds;
  std::string applications;  // -a
  std::string profile;       // -app
  std::string clusters;
  std::string deadline;
  std::string exclusive;
  std::string interactive;
  std::string modify;                   // "Y" for bmod
  std::string command;                  // a script's lines are joined by ';'. Empty unless LSB_SUB_COMMANDNAME=Y
  bool has_num_tasks_variable = false;  // LSF 10.1 may repeat -n as LSB_SUB_NUM_TASKS

  bool operator==(const JobOptions&) const = default;
};

using OptionField = std::string JobOptions::*;

struct OptionName {
  OptionField field;
  std::string_view variable;
  std::string_view flag;
  bool is_unquoted = false;  // a number or a boolean, which the modify file must not quote
};

// In modify file order. min_tasks precedes max_tasks: written after it, a lower minimum would turn -n 8 into a range.
inline constexpr auto option_names = std::to_array<OptionName>({
    {&JobOptions::queues, "LSB_SUB_QUEUE", "-q"},
    {&JobOptions::min_tasks, "LSB_SUB_NUM_PROCESSORS", "-n", true},
    {&JobOptions::max_tasks, "LSB_SUB_MAX_NUM_PROCESSORS", "", true},
    {&JobOptions::requirement, "LSB_SUB_RES_REQ", "-R"},
    {&JobOptions::gpu, "LSB_SUB_GPU_REQ", "-gpu"},
    {&JobOptions::hosts, "LSB_SUB_HOSTS", "-m"},
    {&JobOptions::name, "LSB_SUB_JOB_NAME", "-J"},
    {&JobOptions::description, "LSB_SUB_JOB_DESCRIPTION", "-Jd"},
    {&JobOptions::project, "LSB_SUB_PROJECT_NAME", "-P"},
    {&JobOptions::memory_limit, "LSB_SUB_RLIMIT_RSS", "-M", true},
    {&JobOptions::run_seconds, "LSB_SUB_RLIMIT_RUN", "-W", true},
    {&JobOptions::applications, "LSB_SUB_ADDITIONAL", "-a"},
    {&JobOptions::profile, "LSB_SUB3_APP", "-app"},
    {&JobOptions::clusters, "LSB_SUB_CLUSTERS", "-clusters"},
    {&JobOptions::deadline, "LSB_SUB_TERM_TIME", "-t", true},
    {&JobOptions::exclusive, "LSB_SUB_EXCLUSIVE", "-x", true},
    {&JobOptions::interactive, "LSB_SUB_INTERACTIVE", "-I", true},
    {&JobOptions::modify, "LSB_SUB_MODIFY", "", true},
    {&JobOptions::command, "LSB_SUB_COMMAND_LINE", ""},
});

// Sets `field` as a repeated flag would: -R values are concatenated, and any other option takes the last value.
void set_option(JobOptions& options, OptionField field, std::string_view value);

// Parses LSB_SUB_PARM_FILE. It resembles shell syntax, but LSF does not escape '$', backquotes or some quotes.
JobOptions parse_parameter_file(std::string_view text, std::string_view gpu_variable = "");

// Applies the assignments that previous esubs in the chain wrote to LSB_SUB_MODIFY_FILE.
void apply_modify_file(std::string_view text, JobOptions& options);

// Whether `value` can be written to a modify file without LSF altering or truncating it.
bool is_representable(std::string_view value);

// Returns the assignments that change `before` into `after`, or nullopt if any changed value is not representable: LSF
// applies each line separately, so omitting one would apply a partial change.
std::optional<std::string> format_modify_file(const JobOptions& before, const JobOptions& after);

}  // namespace snugjob::lsf
