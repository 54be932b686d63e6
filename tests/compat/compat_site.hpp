// A temporary directory with the files of 0.1.0/input and fake Slurm commands, in which the built programs run.
#pragma once

#include <json/value.h>

#include <string>
#include <vector>

#include "fixtures.hpp"
#include "support/fake_slurm.hpp"

namespace snugjob::testing {

struct CompatSite : FakeSlurm {
  CompatSite();

  // Copies a fixture file or directory to `destination`, readable and writable by its owner only.
  void copy_fixture(std::string_view name, std::string_view destination) const;
  [[nodiscard]] std::string read_site_file(std::string_view name) const { return read_whole_file(get_path(name)); }
  [[nodiscard]] std::string query_history(const std::string& sql) const {
    return run_sql(get_path("state/history.db"), sql);
  }

  // Adds --json to `arguments`. Throws unless the exit status is 0 or 1.
  Json::Value run_json_command(std::vector<std::string> arguments) const;

  // Returns the exit status. The esub's output is in the files "modify" and "environment".
  int run_esub(const std::string& parameter_file);

  // Adds the released spool files and an esub.log of two lines, and runs `sync`.
  void sync_with_spool_files();

 private:
  [[nodiscard]] ProcessResult run_program(std::vector<std::string> arguments,
                                          std::vector<std::string> environment) const;
};

// state/ is a copy of the released state directory.
struct ReleasedSite : CompatSite {
  ReleasedSite();
};

// state/ is written by the current build, from the input and the secret of the released state directory.
struct RebuiltSite : CompatSite {
  RebuiltSite();
};

}  // namespace snugjob::testing
