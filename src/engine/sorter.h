// External merge sort. Each thread sorts runs in memory of its own; runs are merged as they pile up, and at the end.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "engine/stored_row.h"
#include "engine/temp_store.h"
#include "platform/context.h"

namespace bigset {

class Sorter {
 public:
  /// `memory` is for all threads together, until `merge`. Only the first `limit` rows are kept.
  Sorter(Context& context, TempStore& store, size_t memory, uint64_t limit = UINT64_MAX);
  ~Sorter();

  /// Each worker, below `Context::threads`, is one thread at a time.
  void add(unsigned worker, const StoredRow& row);
  /// A row that ranks after this would be past the limit.
  [[nodiscard]] uint64_t last_rank(unsigned worker) const;

  /// Gives every row in order, and leaves the sorter empty. `memory` includes what the sorter was made with, and the
  /// `taker_memory` that `take` uses. No input may be being read: long rows borrow the memory for that.
  void merge(size_t memory, const std::function<void(const StoredRow&)>& take, size_t taker_memory = 0);
  /// Of the rows added so far, when stored.
  [[nodiscard]] size_t longest() const;

 private:
  class Runs;

  [[nodiscard]] size_t merge_memory(size_t memory, size_t taker_memory) const;
  std::deque<RowFile> finish_runs(size_t memory);

  Context& context_;
  TempStore& store_;
  uint64_t limit_;
  std::vector<std::unique_ptr<Runs>> workers_;
};

}  // namespace bigset
