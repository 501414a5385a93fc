#include "engine/sorter.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>

#include "engine/run_buffer.h"
#include "platform/fail.h"
#include "platform/parallel.h"

namespace bigset {
namespace {

constexpr size_t kLeastReadBytes = 16 * kKiB;
constexpr size_t kMostReadBytes = 128 * kKiB;

size_t merge_cost(const RowFile& run) { return std::max(kLeastReadBytes, run.read_memory()); }

size_t merge_cost(const std::vector<RowFile>& runs) {
  size_t cost = 0;
  for (const RowFile& run : runs) cost += merge_cost(run);
  return cost;
}

// Sixteen bytes of a padded key, with zeros past its end, as a number that sorts as they do.
__uint128_t as_number(std::string_view key, size_t from) {
  if (key.size() <= from) return 0;
  const __uint128_t number = __uint128_t{__builtin_bswap64(load<uint64_t>(key.data() + from))} << 64 |
                             __builtin_bswap64(load<uint64_t>(key.data() + from + 8));
  return key.size() - from < sizeof number ? number & ~(~__uint128_t{0} >> (8 * (key.size() - from))) : number;
}

// The next row of a run.
struct RunHead {
  explicit RunHead(RowFileReader reader) : reader(std::move(reader)) {}

  void next() {
    ended = !reader.next(row);
    if (ended) {
      row.rank = UINT64_MAX;
      first = second = ~__uint128_t{0};
      return;
    }
    first = as_number(row.sorted_bytes(), 0);
    second = as_number(row.sorted_bytes(), sizeof first);
  }

  [[nodiscard]] bool before(const RunHead& other) const {
    if (row.rank != other.row.rank) return row.rank < other.row.rank;
    // One branch, which only long shared prefixes take.
    if (((first ^ other.first) | (second ^ other.second)) != 0) {
      return (int{first < other.first} | (int{first == other.first} & int{second < other.second})) != 0;
    }
    return !ended && (other.ended || row < other.row);
  }

  // The first 32 bytes that it sorts by.
  __uint128_t first = 0;
  __uint128_t second = 0;
  StoredRow row;
  bool ended = false;
  RowFileReader reader;
};

// Calls `take(row, encoded)` for the first `limit` rows. `memory` is at least the runs' merge_cost.
template <class Take>
void merge_runs(std::vector<RowFile> runs, size_t memory, uint64_t limit, Take take) {
  if (runs.empty()) return;
  const size_t extra = (memory - std::min(memory, merge_cost(runs))) / runs.size();
  std::vector<RunHead> heads;
  heads.reserve(runs.size());
  for (RowFile& run : runs)
    heads.emplace_back(RowFileReader(std::move(run), std::min(kLeastReadBytes + extra, kMostReadBytes))).next();

  // A tournament: each node keeps the loser of its match, so a new row plays once on each level.
  const size_t count = heads.size();
  std::vector<size_t> losers(2 * count);
  std::vector<size_t> winners(2 * count);
  std::iota(winners.begin() + static_cast<ptrdiff_t>(count), winners.end(), 0);
  for (size_t node = count - 1; node > 0; --node) {
    const bool second_wins = heads[winners[2 * node + 1]].before(heads[winners[2 * node]]);
    winners[node] = winners[2 * node + second_wins];
    losers[node] = winners[2 * node + !second_wins];
  }
  for (size_t winner = winners[1]; !heads[winner].ended && limit > 0; --limit) {
    take(heads[winner].row, heads[winner].reader.encoded());
    heads[winner].next();
    for (size_t node = (winner + count) / 2; node > 0; node /= 2) {
      // Swapped by arithmetic: who wins cannot be predicted.
      const size_t swap = (winner ^ losers[node]) & -size_t{heads[losers[node]].before(heads[winner])};
      winner ^= swap;
      losers[node] ^= swap;
    }
  }
}

RowFile merge_into_one(std::vector<RowFile> runs, size_t memory, uint64_t limit, StreamWriter into) {
  RowFileWriter writer(std::move(into));
  merge_runs(std::move(runs), memory, limit, [&](const StoredRow&, std::string_view row) { writer.add_encoded(row); });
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
    const EncodedRow encoded(row);
    longest_ = std::max(longest_, encoded.size());
    if (encoded.size() > memory_ / 4) {
      if (waiting_) {
        waiting_->add(row);
        return;
      }
      RowFileWriter alone(writer(encoded.size()));
      alone.add(row);
      finished_.push_back(alone.finish());
      return;
    }
    if (!buffer_) buffer_.emplace(memory_);
    if (!buffer_->add(encoded, row.rank)) {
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
      keep(merge_into_one(std::exchange(levels_[level], {}), memory_, sorter_.limit_, writer(0)), level + 1);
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
    RowFileReader reader(worker->take_waiting(), kLeastReadBytes);
    for (StoredRow row; reader.next(row); context_.advance(0)) long_rows.add(row);
  }
  long_rows.flush();
  std::ranges::move(long_rows.finish(), std::back_inserter(runs));
  return runs;
}

void Sorter::merge(size_t memory, const std::function<void(const StoredRow&)>& take, size_t taker_memory) {
  memory = merge_memory(memory, taker_memory);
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
          merge_into_one(std::move(runs), memory, limit_, {store_, context_.tuning.spill_buffer_bytes, 0}));
      context_.advance(bytes);
      continue;
    }
    context_.begin_phase("writing", bytes);
    size_t unreported = 0;
    merge_runs(std::move(runs), memory, limit_, [&](const StoredRow& row, std::string_view encoded) {
      take(row);
      unreported += encoded.size();
      if (unreported >= kMiB) context_.advance(std::exchange(unreported, 0));
    });
    return;
  }
}

}  // namespace bigset
