#include "state/counters.hpp"

#include <format>
#include <limits>
#include <tuple>

#include "formats/json.hpp"
#include "os/file.hpp"
#include "state/state_directory.hpp"

namespace snugjob {
namespace {

constexpr int counters_version = 1;

// Row ids and offsets are stored as doubles, which are exact up to this value.
constexpr std::int64_t max_cursor = std::int64_t{1} << 53;

constexpr const char* store_id_key = "history/identity";
constexpr const char* last_row_key = "history/row";
constexpr const char* esub_log_offset_key = "esub/offset";
constexpr const char* pause_counted_prefix = "pause_counted/";

std::string get_submit_time_key(uid_t uid) { return std::format("joined/{}/submit", uid); }
std::string get_job_number_key(uid_t uid) { return std::format("joined/{}/number", uid); }

}  // namespace

Counters::Counters(const std::string& state_dir)
    : state_dir_(state_dir), path_(StateDirectory(state_dir).get_counters_path()) {
  if (!file_exists(path_)) return;
  const JsonDocument document(path_, read_file(path_));
  const JsonNode version = document.get_root().at("version");
  if (version.get_integer(1) > counters_version) {
    throw version.make_error(std::format("format version {} is newer than this release supports ({})",
                                         version.get_integer(1), counters_version));
  }
  const JsonNode totals = document.get_root().at("totals");
  constexpr double max_value = std::numeric_limits<double>::max();
  for (const std::string& name : totals.get_keys()) values_[name] = totals.at(name).get_number(-max_value, max_value);
  for (const char* key : {last_row_key, esub_log_offset_key}) {
    if (const auto cursor = totals.find(key)) std::ignore = cursor->get_integer(0, max_cursor);
  }
  if (const auto store_id = totals.find(store_id_key)) values_[store_id_key] = store_id->raw();
  saved_values_ = values_;
}

double Counters::get_value(const CounterKey& key) const { return values_[key.name()].asDouble(); }

void Counters::increment(const CounterKey& key, double amount) { values_[key.name()] = get_value(key) + amount; }

// The id is written as a JSON integer, which keeps all 64 bits. Release 0.1.0 reads that, but writes a rounded double.
std::int64_t Counters::get_last_counted_row(std::int64_t store_id) const {
  const Json::Value& saved_id = values_[store_id_key];
  const bool is_same_store = saved_id.type() == Json::realValue ? saved_id.asDouble() == static_cast<double>(store_id)
                                                                : saved_id.isInt64() && saved_id.asInt64() == store_id;
  return is_same_store ? values_[last_row_key].asInt64() : 0;
}

void Counters::set_last_counted_row(std::int64_t store_id, std::int64_t row_id) {
  values_[store_id_key] = store_id;
  values_[last_row_key] = static_cast<double>(row_id);
}

std::int64_t Counters::get_esub_log_offset() const { return values_[esub_log_offset_key].asInt64(); }

void Counters::set_esub_log_offset(std::int64_t offset) { values_[esub_log_offset_key] = static_cast<double>(offset); }

bool Counters::is_pause_counted(const std::string& job_id) const {
  return values_.isMember(pause_counted_prefix + job_id);
}

void Counters::set_pause_counted_jobs(const std::vector<std::string>& job_ids) {
  for (const std::string& name : values_.getMemberNames()) {
    if (name.starts_with(pause_counted_prefix)) values_.removeMember(name);
  }
  for (const std::string& job_id : job_ids) values_[pause_counted_prefix + job_id] = 1.0;
}

SubmitOrder Counters::get_last_matched_job(uid_t uid) const {
  return {values_[get_submit_time_key(uid)].asDouble(), values_[get_job_number_key(uid)].asDouble()};
}

void Counters::set_last_matched_job(uid_t uid, SubmitOrder order) {
  values_[get_submit_time_key(uid)] = order.submit_time;
  values_[get_job_number_key(uid)] = order.job_number;
}

void Counters::save() {
  if (values_ == saved_values_) return;
  Json::Value root;
  root["version"] = counters_version;
  root["totals"] = values_;
  // Mode 0600, because the file shows when each user last submitted a job.
  write_file_atomically(path_, to_json_line(root), 0600);
  change_owner(path_, StateDirectory(state_dir_).read_owner());
  saved_values_ = values_;
}

}  // namespace snugjob
