// Splits rows of `sacct --parsable2` into columns. sacct escapes nothing, so free text may contain the delimiter.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace snugjob {

// The columns that snugjob reads.
enum class SacctField {
  id,
  raw_id,
  sluid,
  original_sluid,
  name,
  user,
  account,
  partition,
  state,
  submit,
  start,
  end,
  elapsed,
  elapsed_seconds,
  time_limit,
  time_limit_minutes,
  requested_cpus,
  allocated_cpus,
  nodes,
  tasks,
  requested_memory,
  max_rss,
  cpu_time,
  requested_tres,
  allocated_tres,
  total_usage,
  comment,
  admin_comment,
  unused,
};

class SacctColumns {
 public:
  using Cells = std::vector<std::string_view>;

  static constexpr std::size_t max_extra_delimiters = 1000;

  explicit SacctColumns(const Cells& header);

  [[nodiscard]] std::size_t size() const { return columns_.size(); }
  [[nodiscard]] bool has_field(SacctField field) const { return get_position(field).has_value(); }
  [[nodiscard]] std::string_view get_cell(const Cells& row, SacctField field) const {
    const auto& index = get_position(field);
    return index ? row[*index] : std::string_view();
  }

  // Merges `tokens`, the substrings between a row's delimiters, into one cell per column. They must be views of one
  // buffer. Returns false if no alignment exists, or if two alignments differ in a used field other than the comments.
  bool align_row(Cells& tokens) const;

  struct Column {
    std::string_view key;
    SacctField field = SacctField::unused;
    bool (*is_valid_prefix)(std::string_view) = nullptr;  // validates the cell's first token; null accepts any
    bool is_free_text = false;
  };

 private:
  [[nodiscard]] const std::optional<std::size_t>& get_position(SacctField field) const {
    return positions_.at(std::to_underlying(field));
  }
  [[nodiscard]] std::vector<std::vector<bool>> compute_feasible_shifts(const Cells& tokens) const;
  [[nodiscard]] Cells merge_tokens(const Cells& tokens, const std::vector<std::vector<bool>>& feasible,
                                   bool prefer_earliest) const;

  std::vector<Column> columns_;
  std::array<std::optional<std::size_t>, static_cast<std::size_t>(SacctField::unused) + 1> positions_;
};

}  // namespace snugjob
