#include "os/user.hpp"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

namespace snugjob {

std::string get_current_user_name() {
  const passwd* const passwd_entry = ::getpwuid(::getuid());
  return passwd_entry != nullptr ? passwd_entry->pw_name : std::to_string(::getuid());
}

std::optional<uid_t> find_uid(const std::string& name) {
  const passwd* const passwd_entry = ::getpwnam(name.c_str());
  if (passwd_entry == nullptr || passwd_entry->pw_name != name) return {};
  return passwd_entry->pw_uid;
}

std::optional<std::vector<std::string>> find_group_names(const std::string& user) {
  const passwd* const passwd_entry = ::getpwnam(user.c_str());
  if (passwd_entry == nullptr) return {};
  int group_count = 65536;  // NGROUPS_MAX on Linux
  std::vector<gid_t> group_ids(group_count);
  if (::getgrouplist(user.c_str(), passwd_entry->pw_gid, group_ids.data(), &group_count) < 0) return {};
  group_ids.resize(group_count);
  std::vector<std::string> names;
  for (const gid_t group_id : group_ids) {
    const group* const group_entry = ::getgrgid(group_id);
    if (group_entry == nullptr) return {};
    names.emplace_back(group_entry->gr_name);
  }
  return names;
}

}  // namespace snugjob
