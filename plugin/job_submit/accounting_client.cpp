#include "job_submit/accounting_client.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/strings.hpp"
#include "job_submit/slurm_rpc.hpp"

// From src/common/assoc_mgr.h. Weak, so that a release without them still loads the plugin.
extern "C" {
[[gnu::weak]] void assoc_mgr_lock(void* lock_levels);
[[gnu::weak]] void assoc_mgr_unlock(void* lock_levels);
[[gnu::weak]] int assoc_mgr_fill_in_assoc(void* connection, slurmdb_assoc_rec_t* query, int enforce,
                                          slurmdb_assoc_rec_t** match, bool is_locked);
[[gnu::weak]] extern decltype(assoc_mgr_info_msg_t::qos_list) assoc_mgr_qos_list;
[[gnu::weak]] extern decltype(assoc_mgr_info_msg_t::user_list) assoc_mgr_user_list;
[[gnu::weak]] extern char** assoc_mgr_tres_name_array;
[[gnu::weak]] extern std::uint32_t g_tres_count;
}

namespace snugjob::plugin {
namespace {

struct RawRecords {
  std::span<char* const> tres_names;
  std::vector<const slurmdb_qos_rec_t*> qos;
  std::vector<const slurmdb_assoc_rec_t*> associations;
  std::vector<const slurmdb_user_rec_t*> users;
};

LimitOverrides get_overrides(const slurmdb_qos_rec_t& qos) {
  return {(qos.flags & QOS_FLAG_PART_TIME_LIMIT) != 0, (qos.flags & QOS_FLAG_PART_MAX_NODE) != 0,
          (qos.flags & QOS_FLAG_PART_MIN_NODE) != 0};
}

bool has_usage_budget(const auto& record) {
  return decode_number(record.grp_wall) || (record.grp_tres_mins != nullptr && *record.grp_tres_mins != '\0');
}

class RecordConverter {
 public:
  explicit RecordConverter(RawRecords raw) : raw_(std::move(raw)) {
    std::ranges::sort(raw_.qos, {}, &slurmdb_qos_rec_t::id);
    for (const char* name : raw_.tres_names) tres_names_.push_back(to_lowercase(to_std_string(name)));
    for (const slurmdb_assoc_rec_t* association : raw_.associations) {
      if (association->user == nullptr)
        account_by_id_[association->id] = to_lowercase(to_std_string(association->acct));
    }
  }

  [[nodiscard]] AccountingRecords convert_records() const {
    AccountingRecords records;
    for (const slurmdb_qos_rec_t* qos : raw_.qos) records.qos[find_qos_name(qos->id)] = convert_qos(*qos);
    for (const slurmdb_user_rec_t* user : raw_.users) {
      records.users[to_std_string(user->name)].default_account = to_lowercase(to_std_string(user->default_acct));
      records.user_name_by_uid.emplace(user->uid, to_std_string(user->name));
    }
    for (const slurmdb_assoc_rec_t* association : raw_.associations) {
      if (association->user == nullptr) {
        records.accounts[account_by_id_.at(association->id)] = convert_association(*association);
      } else {
        records.users[association->user].associations.push_back(convert_association(*association));
      }
    }
    return records;
  }

  [[nodiscard]] bool has_qos(const Qos& expected) const {
    return std::ranges::any_of(raw_.qos, [&](const slurmdb_qos_rec_t* qos) {
      return qos->name != nullptr && ::strcasecmp(qos->name, expected.name.c_str()) == 0 &&
             convert_qos(*qos) == expected;
    });
  }

  // Whether the associations are, in order, the user's and those of its accounts in `job`.
  [[nodiscard]] bool has_associations(const JobAccounting& job) const {
    std::vector expected{job.association};
    expected.append_range(job.accounts);
    return std::ranges::equal(raw_.associations, expected, [&](const auto* actual, const Association* association) {
      return convert_association(*actual) == *association;
    });
  }

 private:
  using TresArray = std::pair<LimitKind, const std::uint64_t*>;

  // `length` is that of each array.
  [[nodiscard]] std::vector<Limit> convert_limits(std::uint32_t max_wall_minutes, std::size_t length,
                                                  std::initializer_list<TresArray> arrays) const {
    std::vector<Limit> limits;
    if (const auto value = decode_number(max_wall_minutes)) limits.push_back({LimitKind::wall_time, "", *value});
    for (const auto& [kind, values] : arrays) {
      for (std::size_t index = 0; values != nullptr && index < std::min(length, tres_names_.size()); ++index) {
        if (values[index] >= NO_VAL64) continue;
        limits.push_back(
            {kind, tres_names_[index], static_cast<std::int64_t>(std::min<std::uint64_t>(values[index], unbounded))});
      }
    }
    return limits;
  }

  [[nodiscard]] Qos convert_qos(const slurmdb_qos_rec_t& qos) const {
    constexpr unsigned relative_flag = 1U << 10;  // QOS_FLAG_RELATIVE, from Slurm 23.11
    const auto has_flag = [&](unsigned flag) { return (qos.flags & flag) != 0; };
    // Slurm stores an unset factor as INFINITE or NO_VAL, converted to a double.
    const bool has_limit_factor = qos.limit_factor < double{NO_VAL} - 1000;
    return {.name = find_qos_name(qos.id),
            .limits = convert_limits(qos.max_wall_pj, qos.usage != nullptr ? qos.usage->tres_cnt : 0,
                                     {{LimitKind::per_job, qos.max_tres_pj_ctld},
                                      {LimitKind::per_node, qos.max_tres_pn_ctld},
                                      {LimitKind::group, qos.grp_tres_ctld},
                                      {LimitKind::minutes_per_job, qos.max_tres_mins_pj_ctld},
                                      {LimitKind::running_minutes, qos.grp_tres_run_mins_ctld},
                                      {LimitKind::min_per_job, qos.min_tres_pj_ctld},
                                      {LimitKind::per_user, qos.max_tres_pu_ctld},
                                      {LimitKind::per_account, qos.max_tres_pa_ctld}}),
            .overrides = get_overrides(qos),
            .overrides_partition_qos = has_flag(QOS_FLAG_OVER_PART_QOS),
            .scales_time = has_flag(QOS_FLAG_USAGE_FACTOR_SAFE) && qos.usage_factor != 1.0,
            .has_relative_limits = has_flag(relative_flag),
            .requires_reservation = has_flag(QOS_FLAG_REQ_RESV),
            .has_zero_job_limit = qos.grp_jobs == 0 || qos.max_jobs_pu == 0 || qos.max_jobs_pa == 0,
            .limit_factor = has_limit_factor ? std::optional(qos.limit_factor) : std::nullopt,
            .denies_on_limit = has_flag(QOS_FLAG_DENY_LIMIT),
            .may_shorten_time = has_usage_budget(qos) || has_flag(QOS_FLAG_NO_RESERVE)};
  }

  [[nodiscard]] std::string find_qos_name(std::int64_t id) const {
    const auto qos = std::ranges::lower_bound(raw_.qos, id, {}, &slurmdb_qos_rec_t::id);
    return qos != raw_.qos.end() && (*qos)->id == id ? to_lowercase(to_std_string((*qos)->name)) : "";
  }

  // An entry of qos_list is an id, with an optional "+" or "-".
  [[nodiscard]] std::vector<std::string> convert_allowed_qos(const slurmdb_assoc_rec_t& association) const {
    std::vector<std::string> names;
    for (const std::string_view entry : to_item_vector<char>(association.qos_list)) {
      const bool has_sign = entry.starts_with('+') || entry.starts_with('-');
      std::string name = find_qos_name(parse_integer(entry.substr(has_sign ? 1 : 0)).value_or(0));
      std::erase(names, name);
      if (!name.empty() && !entry.starts_with('-')) names.push_back(std::move(name));
    }
    return names;
  }

  [[nodiscard]] Association convert_association(const slurmdb_assoc_rec_t& association) const {
    const bool is_user = association.user != nullptr;
    const std::string account = to_lowercase(to_std_string(association.acct));
    const std::string* const parent = is_user ? &account : find_record(account_by_id_, association.parent_id);
    return {.account = account,
            .partition = to_std_string(association.partition),
            .parent_account = parent != nullptr ? *parent : "",
            .limits =
                convert_limits(association.max_wall_pj, association.usage != nullptr ? association.usage->tres_cnt : 0,
                               {{LimitKind::per_job, association.max_tres_ctld},
                                {LimitKind::per_node, association.max_tres_pn_ctld},
                                {LimitKind::group, association.grp_tres_ctld},
                                {LimitKind::minutes_per_job, association.max_tres_mins_ctld},
                                {LimitKind::running_minutes, association.grp_tres_run_mins_ctld}}),
            .allowed_qos = is_user ? convert_allowed_qos(association) : std::vector<std::string>{},
            .default_qos = find_qos_name(association.def_qos_id),
            .has_zero_job_limit = association.grp_jobs == 0 || (is_user && association.max_jobs == 0),
            .may_shorten_time = has_usage_budget(association)};
  }

  RawRecords raw_;  // with `qos` sorted by id
  std::vector<std::string> tres_names_;
  std::unordered_map<std::uint32_t, std::string> account_by_id_;
};

// Holds the read locks of associations, QOS, TRES and users.
class AccountingReadLock {
 public:
  // assoc_mgr_lock_t has the same layout from Slurm 22.05 to 26.11.
  static bool is_available() {
    constexpr bool is_layout_known = SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(26, 12, 0);
    return is_layout_known && assoc_mgr_lock != nullptr && assoc_mgr_unlock != nullptr &&
           assoc_mgr_fill_in_assoc != nullptr && &assoc_mgr_qos_list != nullptr && &assoc_mgr_user_list != nullptr &&
           &assoc_mgr_tres_name_array != nullptr && &g_tres_count != nullptr;
  }

  AccountingReadLock() { assoc_mgr_lock(levels_.data()); }
  AccountingReadLock(const AccountingReadLock&) = delete;
  AccountingReadLock& operator=(const AccountingReadLock&) = delete;
  ~AccountingReadLock() { assoc_mgr_unlock(levels_.data()); }

 private:
  std::array<int, 7> levels_{1, 0, 1, 0, 1, 1, 0};  // assoc, file, qos, res, tres, user, wckey; 1 is READ_LOCK
};

// The functions below require an AccountingReadLock.

std::string read_default_account(uid_t uid) {
  const auto* const user = find_item<slurmdb_user_rec_t>(
      assoc_mgr_user_list, [&](const slurmdb_user_rec_t& candidate) { return candidate.uid == uid; });
  return user != nullptr ? to_std_string(user->default_acct) : "";
}

// The association that Slurm will give the job, followed by those of its accounts. This is a hash lookup.
std::vector<const slurmdb_assoc_rec_t*> read_associations(uid_t uid, std::string account, std::string partition) {
  slurmdb_assoc_rec_t query{};
  query.uid = uid;
  query.acct = account.data();
  query.partition = partition.data();
  slurmdb_assoc_rec_t* association = nullptr;
  assoc_mgr_fill_in_assoc(nullptr, &query, 0, &association, true);
  std::vector<const slurmdb_assoc_rec_t*> associations;
  for (; association != nullptr && !std::ranges::contains(associations, association);
       association = association->usage != nullptr ? association->usage->parent_assoc_ptr : nullptr) {
    associations.push_back(association);
  }
  return associations;
}

// Where the job's own QOS is not known, a rejection relies only on which QOS lift a partition's limits.
bool are_all_overrides_known(const std::vector<const slurmdb_qos_rec_t*>& qos_list, const AccountingRecords& records) {
  return std::ranges::all_of(qos_list, [&](const slurmdb_qos_rec_t* qos) {
    if (get_overrides(*qos) == LimitOverrides{}) return true;
    const Qos* const known = find_record(records.qos, to_lowercase(to_std_string(qos->name)));
    return known != nullptr && known->overrides == get_overrides(*qos);
  });
}

}  // namespace

std::shared_ptr<const AccountingRecords> fetch_accounting_records(bool with_associations) {
  assoc_mgr_info_request_msg_t request{.flags = ASSOC_MGR_INFO_FLAG_QOS | ASSOC_MGR_INFO_FLAG_USERS};
  if (with_associations) request.flags |= ASSOC_MGR_INFO_FLAG_ASSOC;
  const auto response = call_rpc(slurm_free_assoc_mgr_info_msg,
                                 [&](auto** output) { return slurm_load_assoc_mgr_info(&request, output); });
  RawRecords raw{{response->tres_names, response->tres_cnt},
                 to_item_vector<slurmdb_qos_rec_t>(response->qos_list),
                 to_item_vector<slurmdb_assoc_rec_t>(response->assoc_list),
                 to_item_vector<slurmdb_user_rec_t>(response->user_list)};
  // Every cluster with accounting has a QOS.
  if (raw.qos.empty()) return nullptr;
  return std::make_shared<const AccountingRecords>(RecordConverter(std::move(raw)).convert_records());
}

bool are_accounting_records_current(const Request& request, uid_t uid, const std::vector<std::string>& partition_names,
                                    const SitePolicy& policy) {
  if (!AccountingReadLock::is_available()) return false;
  const AccountingReadLock lock;
  const auto qos_list = to_item_vector<slurmdb_qos_rec_t>(assoc_mgr_qos_list);
  return std::ranges::all_of(partition_names, [&](const std::string& partition_name) {
    const auto job = find_job_accounting(request, partition_name, policy);
    if (!job) return are_all_overrides_known(qos_list, *policy.accounting);
    const RecordConverter current(
        {{assoc_mgr_tres_name_array, assoc_mgr_tres_name_array != nullptr ? g_tres_count : 0},
         qos_list,
         read_associations(uid, request.account.empty() ? read_default_account(uid) : request.account,
                           partition_name)});
    return current.has_associations(*job) && current.has_qos(*job->qos) &&
           (job->partition_qos == nullptr || current.has_qos(*job->partition_qos));
  });
}

}  // namespace snugjob::plugin
