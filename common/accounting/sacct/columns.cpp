#include "accounting/sacct/columns.hpp"

#include <algorithm>
#include <utility>

#include "base/strings.hpp"
#include "core/job/finished_job.hpp"
#include "slurm/values.hpp"

namespace snugjob {
namespace {

bool is_id_cell(std::string_view cell) { return !cell.empty() && is_digit(cell.front()); }
bool is_number_cell(std::string_view cell) { return cell.empty() || is_digit(cell.front()); }
bool is_timestamp_cell(std::string_view cell) {
  return cell == "Unknown" || cell == "None" || slurm::parse_timestamp(cell);
}
bool is_tres_cell(std::string_view cell) { return cell.empty() || cell.contains("="); }
bool is_path_cell(std::string_view cell) { return cell.empty() || cell.starts_with('/'); }
bool is_empty_cell(std::string_view cell) { return cell.empty(); }

bool is_state_cell(std::string_view cell) {
  return parse_outcome(cell) || cell == "PENDING" || cell == "RUNNING" || cell == "SUSPENDED" || cell == "RESIZING";
}

bool is_submit_line_cell(std::string_view cell) {
  const std::string_view program = split_once(cell, ' ').first;
  return cell.empty() || program.ends_with("sbatch") || program.ends_with("srun") || program.ends_with("salloc");
}

SacctColumns::Column find_sacct_column(std::string_view name) {
  using Field = SacctField;
  static constexpr SacctColumns::Column known_columns[] = {
      {"jobid", Field::id, is_id_cell},
      {"jobidraw", Field::raw_id, is_id_cell},
      {"sluid", Field::sluid},
      {"originalsluid", Field::original_sluid},
      {"jobname", Field::name, nullptr, true},
      {"user", Field::user},
      {"account", Field::account},
      {"partition", Field::partition},
      {"state", Field::state, is_state_cell},
      {"submit", Field::submit, is_timestamp_cell},
      {"start", Field::start, is_timestamp_cell},
      {"end", Field::end, is_timestamp_cell},
      {"elapsed", Field::elapsed, is_number_cell},
      {"elapsedraw", Field::elapsed_seconds, is_number_cell},
      {"timelimit", Field::time_limit},
      {"timelimitraw", Field::time_limit_minutes},
      {"reqcpus", Field::requested_cpus, is_number_cell},
      {"alloccpus", Field::allocated_cpus, is_number_cell},
      {"ncpus", Field::allocated_cpus, is_number_cell},
      {"nnodes", Field::nodes, is_number_cell},
      {"allocnodes", Field::nodes, is_number_cell},
      {"ntasks", Field::tasks, is_number_cell},
      {"reqmem", Field::requested_memory, is_number_cell},
      {"maxrss", Field::max_rss, is_number_cell},
      {"totalcpu", Field::cpu_time, is_number_cell},
      {"reqtres", Field::requested_tres, is_tres_cell},
      {"alloctres", Field::allocated_tres, is_tres_cell},
      {"tresusageintot", Field::total_usage, is_tres_cell},
      {"comment", Field::comment, nullptr, true},
      {"admincomment", Field::admin_comment, nullptr, true},
      {"exitcode", Field::unused, is_number_cell},
      {"submitline", Field::unused, is_submit_line_cell, true},
      {"workdir", Field::unused, is_path_cell, true},
      {"constraints", Field::unused, nullptr, true},
      {"systemcomment", Field::unused, nullptr, true},
      {"extra", Field::unused, nullptr, true},
      {"wckey", Field::unused, nullptr, true},
      {"", Field::unused, is_empty_cell},  // --parsable ends each line with the delimiter
  };
  const auto* const found = std::ranges::find(known_columns, normalize_key(name), &SacctColumns::Column::key);
  return found == std::end(known_columns) ? SacctColumns::Column{} : *found;
}

}  // namespace

SacctColumns::SacctColumns(const Cells& header) {
  for (const std::string_view name : header) {
    const Column& column = columns_.emplace_back(find_sacct_column(name));
    positions_.at(std::to_underlying(column.field)) = columns_.size() - 1;
  }
  if (!has_field(SacctField::id)) positions_.at(std::to_underlying(SacctField::id)) = get_position(SacctField::raw_id);
}

// Result[column][shift] is true if the rest of the row can be parsed when that column starts at token index column +
// shift.
std::vector<std::vector<bool>> SacctColumns::compute_feasible_shifts(const Cells& tokens) const {
  const std::size_t extra_delimiter_count = tokens.size() - size();
  std::vector feasible(size() + 1, std::vector<bool>(extra_delimiter_count + 1));
  feasible.back().back() = true;
  for (std::size_t index = size(); index-- > 0;) {
    const Column& column = columns_[index];
    bool can_continue = false;
    for (std::size_t shift = extra_delimiter_count + 1; shift-- > 0;) {
      can_continue = feasible[index + 1][shift] || (column.is_free_text && can_continue);
      feasible[index][shift] =
          can_continue && (column.is_valid_prefix == nullptr || column.is_valid_prefix(tokens[index + shift]));
    }
  }
  return feasible;
}

// Assigns the extra delimiters to the earliest free-text columns that can contain them if `prefer_earliest`, and
// otherwise to the latest.
SacctColumns::Cells SacctColumns::merge_tokens(const Cells& tokens, const std::vector<std::vector<bool>>& feasible,
                                               bool prefer_earliest) const {
  Cells cells;
  for (std::size_t index = 0, shift = 0; index < size(); ++index) {
    const char* const first = tokens[index + shift].data();
    if (columns_[index].is_free_text && prefer_earliest) shift = tokens.size() - size();
    while (!feasible[index + 1][shift]) prefer_earliest ? --shift : ++shift;
    cells.emplace_back(first, tokens[index + shift].data() + tokens[index + shift].size());
  }
  return cells;
}

bool SacctColumns::align_row(Cells& tokens) const {
  if (tokens.size() == size()) return is_id_cell(get_cell(tokens, SacctField::id));
  if (tokens.size() < size() || tokens.size() > size() + max_extra_delimiters) return false;
  const auto feasible = compute_feasible_shifts(tokens);
  if (!feasible.front().front()) return false;

  const Cells earliest_alignment = merge_tokens(tokens, feasible, true);
  tokens = merge_tokens(tokens, feasible, false);
  for (std::size_t index = 0; index < size(); ++index) {
    const SacctField field = columns_[index].field;
    if (tokens[index] == earliest_alignment[index] || field == SacctField::unused || field == SacctField::admin_comment)
      continue;
    if (field != SacctField::comment) return false;
    tokens[index] = {};
  }
  return true;
}

}  // namespace snugjob
