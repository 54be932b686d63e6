#include "setup/host_probe.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/strings.hpp"
#include "os/file.hpp"

namespace snugjob {
namespace {

struct UserCredentials {
  std::optional<uid_t> uid;
  std::vector<gid_t> groups;

  // `permission` is a bit of the "other" class, such as S_IROTH. It is shifted for the owner or a group member.
  [[nodiscard]] bool has_permission(mode_t permission, const std::string& path) const {
    struct stat status{};
    if (uid == 0 || ::stat(path.c_str(), &status) != 0) return true;
    const int shift = status.st_uid == uid ? 6 : std::ranges::contains(groups, status.st_gid) ? 3 : 0;
    return (status.st_mode & (permission << shift)) != 0;
  }
};

UserCredentials look_up_credentials(const std::optional<std::string>& name) {
  const passwd* const account = name ? ::getpwnam(name->c_str()) : nullptr;
  if (account == nullptr) return {};
  int group_count = 4096;
  UserCredentials credentials{account->pw_uid, std::vector<gid_t>(group_count)};
  if (::getgrouplist(name->c_str(), account->pw_gid, credentials.groups.data(), &group_count) >= 0)
    credentials.groups.resize(group_count);
  return credentials;
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  const char* const path = std::getenv("PATH");
  std::vector<std::filesystem::path> candidates;
  for (const std::filesystem::path directory : split_tokens(path != nullptr ? path : "", ":")) {
    candidates.insert(candidates.end(), {directory / name, directory.parent_path() / "sbin" / name});
  }
  const auto found =
      std::ranges::find_if(candidates, [](const auto& file) { return ::access(file.c_str(), X_OK) == 0; });
  return found != candidates.end() ? std::optional(found->string()) : std::nullopt;
}

std::optional<std::string> find_installed_file(const std::string& name) {
  const std::string prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  const std::vector<std::string> found = expand_glob(prefix + "/{lib*/snugjob,lib/*/snugjob,lib,bin}/" + name);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::optional<std::string> find_inaccessible_path(const std::string& path, const std::optional<std::string>& account) {
  const UserCredentials credentials = look_up_credentials(account);
  std::error_code ignored;
  std::filesystem::path prefix;
  for (const std::filesystem::path& component :
       std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored)) {
    prefix /= component;
    if (!credentials.has_permission(std::filesystem::is_directory(prefix, ignored) ? S_IXOTH : S_IROTH, prefix))
      return prefix;
  }
  return {};
}

}  // namespace snugjob
