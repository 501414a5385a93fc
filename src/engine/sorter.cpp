#include "engine/sorter.h"

#include <algorithm>
#include <optional>
#include <string>

#include "engine/merge.h"
#include "engine/run_buffer.h"
#include "platform/fail.h"
#include "platform/parallel.h"

namespace bigset {
namespace {

RowFile merge_into_one(std::vector<RowFile> runs, const MergeLimits& limits, const Tuning& tuning, StreamWriter into) {
  RowFileWriter writer(std::move(into));
  merge_runs(std::move(runs), limits, tuning, [&](const StoredRow&, std::string_view row) { writer.add_encoded(row); });
  return writer.finish();
}

}  // namespace

// One worker's share of the sort.
class Sorter::Runs {
 public:
  /// What becomes of rows too long to be sorted in `memory`. A run for each would take memory without bound, so they
  /// first wait for the merge, which has more.
  enum class LongRows : bool { wait, run_alone };

  Runs(Sorter& sorter, unsigned worker, size_t memory, LongRows long_rows)
      : sorter_(sorter),
        worker_(worker),
        memory_(std::max(std::min(memory, sorter.context_.tuning.max_sort_bytes), 4 * kPadding)) {
    if (long_rows == LongRows::wait) waiting_.emplace(writer(0));
  }

  void add(const StoredRow& row) {
    if (past_limit(row)) return;
    const size_t size = most_encoded_bytes(row);
    longest_ = std::max(longest_, size);
    if (size > memory_ / 4) {
      if (waiting_) {
        waiting_->add(row);
        return;
      }
      RowFileWriter alone(writer(size));
      alone.add(row);
      finished_.push_back(alone.finish());
      return;
    }
    if (!buffer_) buffer_.emplace(memory_);
    if (!buffer_->add(row)) {
      flush();
      add(row);
    } else if (buffer_->count() / 2 > sorter_.limit_ && buffer_->count() >= kRowsWorthSorting) {
      flush();
    }
  }

  void flush() {
    if (!buffer_ || buffer_->count() == 0) return;
    buffer_->sort();
    const size_t count = std::min<uint64_t>(buffer_->count(), sorter_.limit_);
    RowFileWriter run(writer(count == buffer_->count() ? buffer_->row_bytes() : 0));
    StoredRow row;
    for (size_t i = 0; i < count; ++i) run.add_encoded(buffer_->row(i, row));
    if (count == sorter_.limit_) {
      last_rank_ = row.rank;
      last_key_ = row.sorted_bytes().substr(0, kLastKeyBytes);
    }
    buffer_->clear();
    keep(run.finish(), 0);
  }

  std::vector<RowFile> finish() {
    buffer_.reset();
    for (std::vector<RowFile>& level : levels_) std::ranges::move(level, std::back_inserter(finished_));
    levels_.clear();
    last_rank_ = UINT64_MAX;
    last_key_.reset();
    return std::exchange(finished_, {});
  }

  RowFile take_waiting() { return waiting_->finish(); }

  [[nodiscard]] uint64_t last_rank() const { return last_rank_; }
  [[nodiscard]] size_t longest() const { return longest_; }

 private:
  static constexpr size_t kRowsWorthSorting = 1024;
  static constexpr size_t kLastKeyBytes = 1024;

  [[nodiscard]] bool past_limit(const StoredRow& row) const {
    if (row.rank != last_rank_) return row.rank > last_rank_;
    return last_key_ && row.sorted_bytes().substr(0, kLastKeyBytes) > *last_key_;
  }

  [[nodiscard]] StreamWriter writer(uint64_t expected) const {
    return {sorter_.store_, sorter_.context_.tuning.spill_buffer_bytes, worker_, expected};
  }

  // A level that holds all that one merge can take becomes one run of the next, so few runs exist at any input size.
  void keep(RowFile run, size_t level) {
    if (level == levels_.size()) levels_.emplace_back();
    if (levels_[level].size() >= 2 && merge_cost(levels_[level]) + merge_cost(run) > memory_) {
      buffer_.reset();
      keep(merge_into_one(std::exchange(levels_[level], {}), {memory_, sorter_.limit_}, sorter_.context_.tuning,
                          writer(0)),
           level + 1);
    }
    levels_[level].push_back(std::move(run));
  }

  Sorter& sorter_;
  unsigned worker_;
  size_t memory_;
  size_t longest_ = 0;
  uint64_t last_rank_ = UINT64_MAX;
  std::optional<std::string> last_key_;
  std::optional<RunBuffer> buffer_;
  std::optional<RowFileWriter> waiting_;
  std::vector<std::vector<RowFile>> levels_;
  std::vector<RowFile> finished_;
};

Sorter::Sorter(Context& context, TempStore& store, size_t memory, uint64_t limit)
    : context_(context), store_(store), limit_(limit) {
  const size_t share = memory / context.threads;
  const size_t buffer = share - std::min(share / 2, 2 * context.tuning.spill_buffer_bytes);
  for (unsigned worker = 0; worker < context.threads; ++worker) {
    workers_.push_back(std::make_unique<Runs>(*this, worker, buffer, Runs::LongRows::wait));
  }
}

Sorter::~Sorter() = default;

void Sorter::add(unsigned worker, const StoredRow& row) { workers_[worker]->add(row); }

uint64_t Sorter::last_rank(unsigned worker) const { return workers_[worker]->last_rank(); }

size_t Sorter::longest() const {
  size_t longest = 0;
  for (const auto& worker : workers_) longest = std::max(longest, worker->longest());
  return longest;
}

// Enough for any two runs.
size_t Sorter::merge_memory(size_t memory, size_t taker_memory) const {
  const size_t needed = taker_memory + 2 * merge_cost(RowFile{.longest = longest()});
  if (const size_t most = memory + context_.reading_memory(); needed > most) {
    fail("sorting records this long does not fit in --memory {}; use -m {}", size_text(context_.memory),
         size_text(context_.memory_with(needed - most)));
  }
  return std::max(memory, needed) - taker_memory;
}

std::deque<RowFile> Sorter::finish_runs(size_t memory) {
  const auto busy = std::ranges::count_if(workers_, [](const auto& worker) { return worker->longest() > 0; });
  for_each_parallel(workers_.size(), std::max<unsigned>(busy, 1), [&](unsigned, size_t i) { workers_[i]->flush(); });
  std::deque<RowFile> runs;
  for (const auto& worker : workers_) std::ranges::move(worker->finish(), std::back_inserter(runs));

  Runs long_rows(*this, 0, memory - merge_cost(RowFile{.longest = longest()}), Runs::LongRows::run_alone);
  for (const auto& worker : workers_) {
    RowFileReader reader(worker->take_waiting(), merge_cost(RowFile()));
    for (StoredRow row; reader.next(row); context_.advance(0)) long_rows.add(row);
  }
  long_rows.flush();
  std::ranges::move(long_rows.finish(), std::back_inserter(runs));
  return runs;
}

void Sorter::merge(size_t memory, const std::function<void(const StoredRow&)>& take, size_t taker_memory) {
  memory = merge_memory(memory, taker_memory);
  const MergeLimits limits{memory, limit_, context_.threads};
  std::deque<RowFile> waiting = finish_runs(memory);
  for (;;) {
    std::vector<RowFile> runs;
    uint64_t bytes = 0;
    for (size_t cost = 0; !waiting.empty(); waiting.pop_front()) {
      cost += merge_cost(waiting.front());
      if (cost > memory) break;
      bytes += waiting.front().stream.size();
      runs.push_back(std::move(waiting.front()));
    }
    if (!waiting.empty()) {
      context_.begin_phase("sorting", 0);
      waiting.push_back(
          merge_into_one(std::move(runs), limits, context_.tuning, {store_, context_.tuning.spill_buffer_bytes, 0}));
      context_.advance(bytes);
      continue;
    }
    context_.begin_phase("writing", bytes);
    size_t unreported = 0;
    merge_runs(std::move(runs), limits, context_.tuning, [&](const StoredRow& row, std::string_view encoded) {
      take(row);
      unreported += encoded.size();
      if (unreported >= kMiB) context_.advance(std::exchange(unreported, 0));
    });
    return;
  }
}

}  // namespace bigset
