// An accounting database with many associations, for timing the submit hook.
#pragma once

#include <format>
#include <fstream>
#include <print>
#include <stdexcept>

#include "base/strings.hpp"
#include "cluster/support/test_cluster.hpp"

namespace snugjob::testing {

inline std::string format_numbered_names(char prefix, std::int64_t first, std::int64_t count) {
  std::vector<std::string> names;
  for (std::int64_t index = first; index < first + count; ++index) names.push_back(prefix + std::to_string(index));
  return join(names, ",");
}

// Adds 200 QOS, and groups of 40 users that share 10 accounts. Root's default QOS, q0, allows a job 64000 MiB.
// sacctmgr takes quadratic time, so it adds only the first user of each group, whose rows SQL copies for the others.
inline void add_accounting_records(const TestCluster& cluster, std::int64_t association_count) {
  std::string commands = std::format("add qos {} MaxTRESPerJob=cpu=64,mem=64000 MaxTRESPerUser=cpu=512 MaxWall=2880\n",
                                     format_numbered_names('q', 0, 200));
  std::ofstream passwd("/etc/passwd", std::ios::app);
  for (std::int64_t group = 0; group < ceil_divide(association_count, 400); ++group) {
    commands += std::format(
        "add account {0} GrpTRES=cpu=4096\nadd user u{1} account={0} qos={2} defaultqos=q{3} MaxTRESPerJob=node=16\n",
        format_numbered_names('a', 10 * group, 10), group, format_numbered_names('q', group % 196, 4), group % 196);
    for (int member = 0; member < 40; ++member) {
      std::println(passwd, "u{}{}:*:{}:100::/:/bin/sh", group, member > 0 ? std::format("_{}", member) : "",
                   100000 + 40 * group + member);
    }
  }
  passwd.close();
  commands += "add user root account=a0 qos=q0,q1 defaultqos=q0\nmodify user root set defaultaccount=a0\nexit\n";
  cluster.get_output({"sacctmgr", "--immediate", "--quiet"}, User::root, commands);
  cluster.get_output({"mariadb", "--no-defaults", "--socket=/run/cluster/database/socket", "slurm_acct_db"}, User::root,
                     R"(
    INSERT INTO user_table (creation_time, name)
      SELECT creation_time, CONCAT(name, '_', seq) FROM user_table, seq_1_to_39 WHERE name LIKE 'u%';
    CREATE TEMPORARY TABLE copies SELECT * FROM test_assoc_table, seq_1_to_39 WHERE user LIKE 'u%';
    UPDATE copies SET user = CONCAT(user, '_', seq), id_assoc = 0;
    ALTER TABLE copies DROP seq;
    INSERT INTO test_assoc_table SELECT * FROM copies;)");
  cluster.restart_controller();
  const std::string listing = cluster.get_output({"scontrol", "--oneliner", "show", "assoc_mgr", "flags=assoc"});
  if (std::ranges::count(listing, '\n') < association_count)
    throw std::runtime_error("slurmctld has not loaded the associations");
}

}  // namespace snugjob::testing
