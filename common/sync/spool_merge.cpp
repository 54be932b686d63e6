#include "sync/spool_merge.hpp"

#include <unistd.h>

#include <algorithm>
#include <expected>
#include <filesystem>
#include <format>
#include <map>
#include <set>

#include "base/run_or_warn.hpp"
#include "base/strings.hpp"
#include "decision_log/log_files.hpp"
#include "formats/json.hpp"
#include "os/user.hpp"
#include "state/counters.hpp"
#include "state/state_directory.hpp"
#include "sync/job_matching.hpp"
#include "sync/lending_failures.hpp"

namespace snugjob {
namespace {

constexpr std::size_t max_entry_bytes = 64 << 10;
constexpr int max_invalid_lines = 1000;
constexpr std::string_view drop_warning_prefix = "entries were dropped from the decision log: ";

struct SpoolFile {
  std::string path;
  std::optional<uid_t> owner;  // the only user who can write it; unset for the controller's file

  [[nodiscard]] std::string get_rotated_path() const { return path + std::string(rotated_suffix); }
};

// Includes a spool file of which only the rotated copy exists.
std::vector<SpoolFile> list_spool_files(const StateDirectory& paths) {
  std::set<uid_t> uids;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(paths.get_esub_spool_directory(), ignored)) {
    const std::string name = entry.path().filename();
    if (const auto uid = parse_integer(split_once(name, '.').first)) uids.insert(static_cast<uid_t>(*uid));
  }
  std::vector<SpoolFile> spool_files{{paths.get_controller_spool_path()}};
  spool_files.reserve(uids.size() + 1);
  for (const uid_t uid : uids) spool_files.push_back({paths.get_esub_spool_path(uid), uid});
  return spool_files;
}

std::expected<DecisionLogEntry, std::string> parse_spool_line(std::string_view line, const SpoolFile& spool_file) {
  if (line.size() > max_entry_bytes) {
    return std::unexpected(std::format("line has {} bytes, over the limit of {}", line.size(), max_entry_bytes));
  }
  try {
    DecisionLogEntry decision = parse_log_entry(line);
    if (!spool_file.owner || *spool_file.owner == decision.uid) return decision;
    return std::unexpected(
        std::format("entry has uid {}, but the spool file belongs to uid {}", decision.uid, *spool_file.owner));
  } catch (const InputError& error) {
    return std::unexpected(error.what());
  }
}

class SpoolMerger {
 public:
  SpoolMerger(const Config& config, const std::vector<ListedJob>& queue, History& history, Seconds now)
      : config_(config), history_(history), now_(now), counters_(config.state_dir) {
    std::map<std::string_view, std::vector<const ListedJob*>> jobs_by_user;
    for (const ListedJob& listed_job : queue) jobs_by_user[listed_job.job.identity.user].push_back(&listed_job);
    for (auto& [name, jobs] : jobs_by_user) {
      if (const auto uid = find_uid(std::string(name))) jobs_by_uid_[*uid] = std::move(jobs);
    }
  }

  std::vector<std::string> run() && {
    for (const auto& entry : jobs_by_uid_) {
      if (config_.monitoring.decision_log_enabled)
        run_or_warn(warnings_, [&] { update_user_files(entry.first, entry.second); }, drop_warning_prefix);
    }
    for (const SpoolFile& spool_file : list_spool_files(paths_)) {
      if (!file_exists(spool_file.get_rotated_path())) continue;
      try {
        read_spool_file(spool_file);
      } catch (const InputError& error) {
        warnings_.push_back(std::string(drop_warning_prefix) + error.what());
      } catch (const SystemError& error) {
        warnings_.push_back(std::format("cannot merge a spool file, retrying in the next cycle: {}", error.what()));
        continue;
      }
      consumed_paths_.push_back(spool_file.get_rotated_path());
    }
    if (!decisions_by_uid_.empty()) write_user_logs();
    // Unlink last, so that the next cycle merges these files if this one is killed.
    for (const std::string& path : consumed_paths_) ::unlink(path.c_str());
    return std::move(warnings_);
  }

 private:
  void update_user_files(uid_t uid, const std::vector<const ListedJob*>& jobs) const {
    get_site_scheduler(config_) == Scheduler::lsf ? paths_.create_esub_spool_file(uid)
                                                  : save_lending_failures(config_, uid, jobs);
  }

  // Skips invalid lines, and stops after max_invalid_lines so that a user cannot stall the cycle with millions of them.
  void read_spool_file(const SpoolFile& spool_file) {
    const std::string text = read_file(spool_file.get_rotated_path(),
                                       2 * (spool_file.owner ? max_esub_spool_bytes : max_controller_spool_bytes));
    std::string last_error;
    int invalid_line_count = 0;
    for (const std::string_view line : split(text, '\n')) {
      if (trim(line).empty()) continue;
      auto decision = parse_spool_line(line, spool_file);
      if (decision) {
        decisions_by_uid_[decision->uid].push_back(*std::move(decision));
        continue;
      }
      last_error = std::move(decision).error();
      if (++invalid_line_count == max_invalid_lines) break;
    }
    if (!last_error.empty()) throw InputError(spool_file.path, last_error);
  }

  void write_user_logs() {
    HistoryUpdate update(history_, config_.history.retention, now_);
    for (auto& [uid, decisions] : decisions_by_uid_) {
      const std::string lines = format_with_job_ids(uid, decisions, update);
      try {
        append_to_user_log(uid, lines);
      } catch (const SystemError& error) {
        defer_entries(uid, lines);
        warnings_.push_back(std::format("cannot write a decision log, retrying in the next cycle: {}", error.what()));
        continue;
      }
      for (const DecisionLogEntry& decision : decisions) count_decision(decision);
    }
    update.commit();
    counters_.save();
  }

  std::string format_with_job_ids(uid_t uid, std::vector<DecisionLogEntry>& decisions, HistoryUpdate& update) {
    SubmitOrder last_matched = counters_.get_last_matched_job(uid);
    const std::vector<const ListedJob*> jobs = match_decisions_to_jobs(decisions, jobs_by_uid_[uid], last_matched);
    counters_.set_last_matched_job(uid, last_matched);

    std::string lines;
    for (std::size_t index = 0; index < decisions.size(); ++index) {
      if (jobs[index] != nullptr) {
        decisions[index].json["job"] = get_submission_id(jobs[index]->id);
        save_missing_stamp(decisions[index], *jobs[index], update);
      }
      lines += to_json_line(decisions[index].json);
    }
    return lines;
  }

  void append_to_user_log(uid_t uid, const std::string& lines) const {
    const std::string path = paths_.get_user_log_path(uid);
    const FileDescriptor log_file = open_log_file(path, max_user_log_bytes);
    change_owner(path, uid);
    append_lines(log_file, lines, path);
  }

  // Stores `lines` as the user's rotated spool file, even if they came from the controller's, so that one user's disk
  // quota does not block the entries of the others. If this throws too, no spool file is removed.
  void defer_entries(uid_t uid, std::string lines) {
    const std::string path = SpoolFile{paths_.get_esub_spool_path(uid)}.get_rotated_path();
    const bool was_consumed = std::erase(consumed_paths_, path) > 0;
    if (!was_consumed && file_exists(path)) lines.insert(0, read_file(path));
    write_file_atomically(path, lines, 0600);
    change_owner(path, paths_.read_owner());
  }

  void count_decision(const DecisionLogEntry& decision) {
    counters_.increment(CounterKey::for_decisions(decision.memory.reason));
    if (!decision.never_fits) return;
    counters_.increment(CounterKey::for_unsatisfiable(decision.rejected));
    counters_.increment(
        CounterKey::for_unsatisfiable(decision.rejected, std::clamp(decision.time, now_ - days(365), now_)));
  }

  // A user can write their own esub spool file, so the logged stamp is trusted only if it comes from the Slurm
  // controller. `resizable` is cleared, because the match to `listed_job` may be wrong.
  static void save_missing_stamp(const DecisionLogEntry& decision, const ListedJob& listed_job, HistoryUpdate& update) {
    const std::string id = get_submission_id(listed_job.id);
    if (listed_job.annotations.stamp || !update.load_annotations(id, listed_job.job.identity).empty()) return;
    const auto logged_stamp = listed_job.job.scheduler == Scheduler::slurm ? find_stamp(decision.stamp) : std::nullopt;
    Stamp stamp = logged_stamp.value_or(Stamp{.reason = decision.memory.reason});
    stamp.resizable = false;
    update.save_annotations(id, listed_job.job.identity, set_stamp("", stamp));
  }

  const Config& config_;
  History& history_;
  Seconds now_;
  StateDirectory paths_{config_.state_dir};
  Counters counters_;
  std::map<uid_t, std::vector<const ListedJob*>> jobs_by_uid_;
  std::map<uid_t, std::vector<DecisionLogEntry>> decisions_by_uid_;
  std::vector<std::string> consumed_paths_;  // rotated spool files whose entries are in decisions_by_uid_
  std::vector<std::string> warnings_;
};

}  // namespace

void rotate_spool_files(const Config& config) {
  const StateDirectory paths(config.state_dir);
  std::int64_t skipped_count = 0;
  for (const SpoolFile& spool_file : list_spool_files(paths)) {
    std::error_code size_error;
    // A rotated file left by a failed cycle must be merged before the next rotation.
    if (std::filesystem::file_size(spool_file.path, size_error) == 0 || size_error ||
        file_exists(spool_file.get_rotated_path()))
      continue;
    if (spool_file.owner && !StateDirectory::can_create_esub_spool_file(*spool_file.owner)) {
      ++skipped_count;
      continue;
    }
    if (std::rename(spool_file.path.c_str(), spool_file.get_rotated_path().c_str()) != 0)
      throw make_file_error(spool_file.path, "rename");
    if (spool_file.owner) paths.create_esub_spool_file(*spool_file.owner);
  }
  if (skipped_count > 0) {
    throw SystemError(paths.get_esub_spool_directory(),
                      std::format("cannot merge {} of other users as uid {}; run sync as root",
                                  format_count(skipped_count, "spool file"), ::geteuid()));
  }
}

std::vector<std::string> merge_spool_files(const Config& config, const std::vector<ListedJob>& queue, History& history,
                                           Seconds now) {
  return SpoolMerger(config, queue, history, now).run();
}

}  // namespace snugjob
