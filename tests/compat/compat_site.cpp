#include "compat_site.hpp"

#include <algorithm>
#include <filesystem>
#include <format>
#include <stdexcept>

namespace snugjob::testing {

CompatSite::CompatSite() {
  copy_fixture("input", "");
  std::string queue;
  for (const Json::Value& job : parse_json_text(read_fixture("input/queue.json"))) {
    QueueRow row;
    for (const std::string& field : job.getMemberNames()) row[field] = job[field].asString();
    queue += format_queue_row(row);
  }
  write_file("queue.txt", queue);
}

void CompatSite::copy_fixture(std::string_view name, std::string_view destination) const {
  namespace fs = std::filesystem;
  const auto copy_one_file = [](const fs::path& source, const fs::path& target) {
    fs::create_directories(target.parent_path());
    fs::copy_file(source, target, fs::copy_options::overwrite_existing);
    fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
  };
  const fs::path source = get_fixture_path(name);
  if (!fs::is_directory(source)) return copy_one_file(source, get_path(destination));
  for (const auto& entry : fs::recursive_directory_iterator(source)) {
    if (entry.is_regular_file()) copy_one_file(entry, get_path(destination) / entry.path().lexically_relative(source));
  }
}

ProcessResult CompatSite::run_program(std::vector<std::string> arguments, std::vector<std::string> environment) const {
  arguments.insert(arguments.begin(), {"/usr/bin/env", "--chdir", get_path()});
  environment.insert(environment.end(), {std::format("PATH={}:/usr/bin:/bin", get_path("bin")), "TZ=UTC",
                                         "SLURM_CONF=" + get_path("none"), "LSF_ENVDIR"});
  return run_process({.arguments = std::move(arguments), .environment = std::move(environment)});
}

Json::Value CompatSite::run_json_command(std::vector<std::string> arguments) const {
  arguments.insert(std::ranges::find(arguments, "--"), "--json");
  arguments.insert(arguments.begin(), get_build_path("bin/snugjob"));
  const ProcessResult result = run_program(arguments, {"SNUGJOB_CONFIG=snugjob.json"});
  if (result.status > 1)
    throw std::runtime_error(std::format("{}: exit status {}: {}", arguments, result.status, result.errors));
  return parse_json_text(result.output);
}

int CompatSite::run_esub(const std::string& parameter_file) {
  return run_program({get_build_path("bin/esub.snugjob")},
                     {"SNUGJOB_CONFIG=lsf.json", "LSB_SUB_PARM_FILE=" + parameter_file, "LSB_SUB_ABORT_VALUE=97",
                      "LSB_SUB_MODIFY_FILE=" + write_file("modify", ""),
                      "LSB_SUB_MODIFY_ENVFILE=" + write_file("environment", "")})
      .status;
}

void CompatSite::sync_with_spool_files() {
  copy_fixture("spool/controller", "state/record/controller");
  // Already rotated, because `sync` can rotate the spool file of uid 0 only when it runs as root.
  copy_fixture("spool/esub/0.jsonl", "state/record/esub/0.jsonl.old");
  write_file("state/record/esub/0.jsonl", "");
  write_file("state/esub.log", "first error\nsecond error\n");
  run_json_command({"sync", "--resume"});
}

ReleasedSite::ReleasedSite() {
  copy_fixture("state", "state");
  // Annotations expire 30 days after seen_s, and `sync` runs sacct once for each day since accounting_bookmark.
  run_sql(get_path("state/history.db"),
          "UPDATE notes SET seen_s = strftime('%s');"
          "UPDATE facts SET value = strftime('%s') WHERE name = 'accounting_bookmark'");
}

RebuiltSite::RebuiltSite() {
  copy_fixture("state/model.secret", "state/model.secret");
  run_json_command({"import", "trace.csv", "accounting.txt"});
  sync_with_spool_files();
}

}  // namespace snugjob::testing
