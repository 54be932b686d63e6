// An index of unplaced jobs, which finds the next job for a node without a linear scan.
#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include "plan/timeline.hpp"

namespace snugjob::provision {

// A k-d tree. Each branch stores the minimum of every resource in its subtree, which is pruned if that does not fit.
class JobIndex {
 public:
  struct Entry {
    JobDemand demand;
    std::size_t rank = 0;  // Lower ranks are placed first.
  };
  // Identifies an entry for the lifetime of the index.
  struct Handle {
    std::size_t rank = 0;
    std::size_t leaf = 0;
    std::int64_t start = 0;  // the earliest start on the node that was searched
  };

  // `exhaustive` finds the lowest rank that fits. `greedy` returns the first fitting entry that the search visits.
  enum class SearchMode : std::uint8_t { exhaustive, greedy };

  JobIndex(std::vector<Entry> entries, SearchMode search);

  [[nodiscard]] std::optional<std::size_t> get_min_rank() const;

  // Resets pruning: a job that did not fit is skipped until the next call.
  void begin_node() { ++node_number_; }
  std::optional<Handle> find_first_fit(const Timeline& node);
  void remove(Handle handle);
  void restore(Handle handle, const JobDemand& demand);

 private:
  static constexpr std::size_t no_rank = std::numeric_limits<std::size_t>::max();

  // No job of a branch can start before `start` on the node `node_number`. A node only fills, so a bound stays valid.
  struct StartBound {
    std::uint32_t node_number = 0;
    std::int32_t start = 0;
  };
  static constexpr std::int32_t never = std::numeric_limits<std::int32_t>::max();

  void build_subtree(std::vector<Entry>& entries, std::size_t first, std::size_t width, std::size_t axis);
  void search(std::size_t branch, const Timeline& node, std::int64_t min_start, Handle& best);
  [[nodiscard]] bool is_pruned(std::size_t branch) const;
  void update_branch(std::size_t branch);
  void replace_leaf(std::size_t leaf, const Entry& entry);

  SearchMode search_mode_;
  std::size_t leaf_count_;
  std::vector<Entry> tree_;               // The root is 1, and the children of n are 2n and 2n+1.
  std::vector<StartBound> start_bounds_;  // per branch
  std::uint32_t node_number_ = 1;
};

}  // namespace snugjob::provision
