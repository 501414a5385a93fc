// A large merge has two levels: other threads each merge some of the runs, and the caller merges what they give.
#include "engine/merge.h"

#include <algorithm>
#include <array>
#include <deque>

#include "bigset/error.h"
#include "engine/tournament.h"
#include "platform/parallel.h"

namespace bigset {
namespace {

constexpr size_t kLeastReadBytes = 16 * kKiB;
constexpr size_t kMostReadBytes = 128 * kKiB;

// Some runs as one, which a thread of its own merges into a ring of blocks.
class MergedAhead {
 public:
  static constexpr size_t kBlocks = 4;

  /// A block has room for any one row.
  MergedAhead(std::vector<RowFileReader> runs, size_t block_bytes) : runs_(std::move(runs)) {
    for (Block& block : blocks_) block.buffer = Buffer(block_bytes);
    emptied_.start_at(kBlocks);
    merger_.start([this] { merge(); });
  }
  ~MergedAhead() { emptied_.cancel(); }

  bool next(StoredRow& row) { return next_buffered(row) || (next_block() && next_buffered(row)); }
  bool next_buffered(StoredRow& row) {
    if (unread_.empty()) return false;
    encoded_ = unread_.substr(0, decode_row(unread_.begin(), row));
    unread_.remove_prefix(encoded_.size());
    return true;
  }
  [[nodiscard]] std::string_view encoded() const { return encoded_; }

 private:
  struct Block {
    Buffer buffer;
    size_t size = 0;
  };

  // An empty block follows the last.
  void merge() {
    uint64_t number = 0;
    char* at = blocks_[0].buffer.data();
    const auto hand_over = [&] {
      Block& block = blocks_[number++ % kBlocks];
      block.size = at - block.buffer.data();
      filled_.pass();
      emptied_.wait_past(number);
      at = blocks_[number % kBlocks].buffer.data();
    };
    Tournament(runs_).play([&](const StoredRow&, std::string_view row) {
      const Buffer& buffer = blocks_[number % kBlocks].buffer;
      if (at + row.size() > buffer.data() + buffer.size()) hand_over();
      at = copy_padded(at, row);
      return true;
    });
    hand_over();
    hand_over();
  }

  bool next_block() try {
    if (blocks_read_ > 0) emptied_.pass();
    filled_.wait_past(blocks_read_);
    const Block& block = blocks_[blocks_read_++ % kBlocks];
    unread_ = {block.buffer.data(), block.size};
    return !unread_.empty();
  } catch (const Error&) {
    merger_.join();  // Throws the cause.
    throw;
  }

  std::vector<RowFileReader> runs_;
  std::array<Block, kBlocks> blocks_;
  Turn filled_{Turn::Waiting::asleep};
  Turn emptied_{Turn::Waiting::asleep};
  uint64_t blocks_read_ = 0;
  std::string_view unread_;
  std::string_view encoded_;
  Crew merger_{[this] { filled_.cancel(); }};
};

}  // namespace

size_t merge_cost(const RowFile& run) { return std::max(kLeastReadBytes, run.read_memory()) + kTournamentBytesPerRun; }

size_t merge_cost(const std::vector<RowFile>& runs) {
  size_t cost = 0;
  for (const RowFile& run : runs) cost += merge_cost(run);
  return cost;
}

void merge_runs(std::vector<RowFile> runs, const MergeLimits& limits, const Tuning& tuning,
                const std::function<void(const StoredRow&, std::string_view)>& take) {
  if (runs.empty()) return;
  uint64_t bytes = 0;
  for (const RowFile& run : runs) bytes += run.stream.size();
  size_t spare = limits.memory - std::min(limits.memory, merge_cost(runs));
  const size_t block_bytes = tuning.max_block_bytes + std::ranges::max_element(runs, {}, &RowFile::longest)->longest;
  const size_t ring_bytes = MergedAhead::kBlocks * block_bytes;
  // More would only wait for the caller.
  constexpr size_t kMostGroups = 4;
  size_t groups = std::min({size_t{limits.threads}, kMostGroups, runs.size() / 2, spare / 2 / ring_bytes});
  if (groups < 2 || bytes / tuning.max_block_bytes < tuning.solo_blocks) {
    groups = 1;
  } else {
    spare -= groups * ring_bytes;
  }

  std::vector<std::vector<RowFileReader>> readers(groups);
  for (size_t run = 0; run < runs.size(); ++run) {
    readers[run % groups].emplace_back(std::move(runs[run]),
                                       std::min(kLeastReadBytes + spare / runs.size(), kMostReadBytes));
  }
  const auto take_up_to_limit = [&take, left = limits.rows](const StoredRow& row, std::string_view encoded) mutable {
    take(row, encoded);
    return --left > 0;
  };
  if (groups == 1) {
    Tournament(readers.front()).play(take_up_to_limit);
    return;
  }
  std::deque<MergedAhead> merged;
  for (std::vector<RowFileReader>& group : readers) merged.emplace_back(std::move(group), block_bytes);
  Tournament(merged).play(take_up_to_limit);
}

}  // namespace bigset
