#include "state/state_directory.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <format>

#include "os/file.hpp"

namespace snugjob {
namespace {

constexpr mode_t public_directory_mode = 0755;
constexpr mode_t unlisted_directory_mode = 0711;  // users can open their own file, but cannot list the others
constexpr mode_t private_directory_mode = 0700;
constexpr mode_t private_file_mode = 0600;
constexpr mode_t write_only_file_mode = 0622;  // for other users

void create_owned_directory(const std::string& path, mode_t mode, uid_t owner) {
  if (create_directory(path, mode)) change_owner(path, owner);
}

// Sets exactly `mode`, regardless of the umask. An existing file is unchanged.
void create_owned_file(const std::string& path, mode_t mode, uid_t owner) {
  if (file_exists(path)) return;
  const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file || ::fchmod(file.get(), mode) != 0) throw make_file_error(path, "create");
  change_owner(path, owner);
}

}  // namespace

std::optional<std::string> StateDirectory::get_user_key_path(const std::string& user) const {
  if (user.empty() || user.size() > 200 || user.contains('/') || user.contains('\0')) return {};
  return std::format("{}/{}.key", get_keys_directory(), user);
}

std::string StateDirectory::get_lsf_cache_path(std::string_view source) const {
  return std::format("{}/lsf-{}.digest", root_, source);
}

std::string StateDirectory::get_controller_spool_path() const { return get_controller_directory() + "/inbox.jsonl"; }

std::string StateDirectory::get_esub_spool_path(uid_t uid) const {
  return std::format("{}/{}.jsonl", get_esub_spool_directory(), uid);
}

std::string StateDirectory::get_user_log_path(uid_t uid) const {
  return std::format("{}/{}.jsonl", get_users_directory(), uid);
}

std::string StateDirectory::get_lending_failures_path(uid_t uid) const {
  return std::format("{}/{}.setbacks", get_users_directory(), uid);
}

uid_t StateDirectory::read_owner() const {
  struct stat status{};
  if (::stat(root_.c_str(), &status) != 0) throw make_file_error(root_, "read");
  return status.st_uid;
}

void StateDirectory::create(std::optional<uid_t> owner) const {
  if (create_directory(root_, public_directory_mode) && owner) change_owner(root_, *owner);
}

void StateDirectory::create_keys_directory() const {
  create();
  create_directory(get_keys_directory(), unlisted_directory_mode);
}

void StateDirectory::create_log_directories() const {
  const uid_t owner = read_owner();
  for (const std::string& directory : {root_ + "/record", get_users_directory(), get_esub_spool_directory()})
    create_owned_directory(directory, unlisted_directory_mode, owner);
}

void StateDirectory::create_esub_log() const {
  create_owned_file(get_esub_log_path(), write_only_file_mode, read_owner());
}

void StateDirectory::create_controller_directories(uid_t controller_uid, const std::string& metrics_directory) const {
  create_owned_directory(get_controller_directory(), private_directory_mode, controller_uid);
  create_owned_directory(metrics_directory, public_directory_mode, controller_uid);
}

bool StateDirectory::has_controller_directories(const std::string& metrics_directory) const {
  return file_exists(get_controller_directory()) && file_exists(metrics_directory);
}

bool StateDirectory::can_create_esub_spool_file(uid_t uid) { return ::geteuid() == 0 || ::geteuid() == uid; }

void StateDirectory::create_esub_spool_file(uid_t uid) const {
  if (can_create_esub_spool_file(uid)) create_owned_file(get_esub_spool_path(uid), private_file_mode, uid);
}

}  // namespace snugjob
