// Reads and writes suspensions.json, which tells the submit path where `sync` has suspended lowering.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/decision/policy.hpp"

namespace snugjob {

struct Suspension {
  std::string partition;                    // empty for all partitions
  std::string node;                         // if set, a usage report from this node ends the suspension
  std::string reason;                       // readable by all users, so it names no user or class
  std::optional<std::uint64_t> class_hash;  // if set, only this hash_user_class() is suspended, in all partitions

  bool operator==(const Suspension&) const = default;
};

// Returns an empty list if the file does not exist. Throws InputError if it is corrupt, and SystemError if it is
// unreadable.
std::vector<Suspension> read_suspensions(const std::string& state_dir);
void write_suspensions(const std::string& state_dir, const std::vector<Suspension>& suspensions);

// Returns the value for Policy::suspensions. An unreadable or corrupt file suspends lowering in all partitions.
Suspensions load_suspensions(const std::string& state_dir);

// Returns "lowering is suspended in PARTITION: REASON. ...".
std::string to_string(const Suspension& suspension);

}  // namespace snugjob
