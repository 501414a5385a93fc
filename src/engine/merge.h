#pragma once

#include <functional>
#include <vector>

#include "engine/stored_row.h"
#include "platform/context.h"

namespace bigset {

/// The least memory that reading them takes.
size_t merge_cost(const RowFile& run);
size_t merge_cost(const std::vector<RowFile>& runs);

struct MergeLimits {
  size_t memory;  ///< At least the runs' `merge_cost`.
  uint64_t rows;
  unsigned threads = 1;
};

/// Calls `take(row, its bytes)`, on this thread, for the rows of sorted `runs` in order.
void merge_runs(std::vector<RowFile> runs, const MergeLimits& limits, const Tuning& tuning,
                const std::function<void(const StoredRow&, std::string_view)>& take);

}  // namespace bigset
