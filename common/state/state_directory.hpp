// The layout of state_dir: the path of every file in it, and the modes and owners of its directories.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace snugjob {

// Any value that a released version stored here must stay readable: see tests/compat.
class StateDirectory {
 public:
  explicit StateDirectory(std::string root) : root_(std::move(root)) {}

  [[nodiscard]] const std::string& root() const { return root_; }

  [[nodiscard]] std::string get_history_path() const { return root_ + "/history.db"; }
  [[nodiscard]] std::string get_history_lock_path() const { return root_ + "/history.lock"; }

  [[nodiscard]] std::string get_model_path() const { return root_ + "/model.sqlite"; }
  [[nodiscard]] std::string get_secret_path() const { return root_ + "/model.secret"; }
  [[nodiscard]] std::string get_keys_directory() const { return root_ + "/keys"; }
  // Returns nullopt if `user` is not usable as a file name.
  [[nodiscard]] std::optional<std::string> get_user_key_path(const std::string& user) const;
  // Where `pull` validates a model before it replaces the published one.
  [[nodiscard]] std::string get_incoming_directory() const { return root_ + "/incoming"; }

  [[nodiscard]] std::string get_suspensions_path() const { return root_ + "/suspensions.json"; }
  [[nodiscard]] std::string get_esub_log_path() const { return root_ + "/esub.log"; }
  // `source` is "hosts" or "types".
  [[nodiscard]] std::string get_lsf_cache_path(std::string_view source) const;

  // The hook and the esub append to spool files, which `sync` merges into one log per user. No directory is
  // world-writable, so a user cannot read, forge or block another user's entries.
  [[nodiscard]] std::string get_controller_spool_path() const;
  [[nodiscard]] std::string get_esub_spool_directory() const { return root_ + "/record/esub"; }
  [[nodiscard]] std::string get_esub_spool_path(uid_t uid) const;
  [[nodiscard]] std::string get_user_log_path(uid_t uid) const;
  [[nodiscard]] std::string get_lending_failures_path(uid_t uid) const;
  [[nodiscard]] std::string get_counters_path() const { return root_ + "/record/tallies.json"; }

  // Files that root creates here get this owner, so that a `sync` running as that user can still open them.
  [[nodiscard]] uid_t read_owner() const;

  // The functions below leave an existing path unchanged. Only root can give a path another owner.

  // Creates the root, which every user can read because the esub opens the model.
  void create(std::optional<uid_t> owner = {}) const;
  void create_keys_directory() const;
  void create_log_directories() const;
  void create_esub_log() const;
  // Creates the directories that the hook writes to, as `controller_uid`.
  void create_controller_directories(uid_t controller_uid, const std::string& metrics_directory) const;
  [[nodiscard]] bool has_controller_directories(const std::string& metrics_directory) const;
  // True if the effective uid is 0 or `uid`. Otherwise create_esub_spool_file() does nothing.
  static bool can_create_esub_spool_file(uid_t uid);
  void create_esub_spool_file(uid_t uid) const;

 private:
  [[nodiscard]] std::string get_controller_directory() const { return root_ + "/record/controller"; }
  [[nodiscard]] std::string get_users_directory() const { return root_ + "/record/users"; }

  std::string root_;
};

}  // namespace snugjob
