#include "engine/id_bitmap.h"

#include <algorithm>

namespace bigset {
namespace {

// Enough for every 32-bit ID.
constexpr size_t kMostBytes = 512 * kMiB;

// `update(word, bit)` changes the word, and returns whether the record prints.
template <class Update>
void for_each_bit(uint64_t* __restrict words, const KeyBatch& keys, std::span<const uint32_t> rows,
                  Verdict* __restrict verdicts, Update update) {
  const uint64_t* __restrict ids = keys.low.data();
  const auto prefetch = [&](size_t i) {
    __builtin_prefetch(std::bit_cast<const void*>(reinterpret_cast<uintptr_t>(words) + ids[rows.data()[i]] / 8), 1);
  };
  for (size_t i = 0; i < std::min(KeyBatch::kLookAhead, rows.size()); ++i) prefetch(i);
  for (size_t i = 0; i < rows.size(); ++i) {
    prefetch(i + KeyBatch::kLookAhead);
    const uint64_t id = ids[rows[i]];
    verdicts[rows[i]] = static_cast<Verdict>(update(words[id / 64], uint64_t{1} << (id % 64)));
  }
}

// Calls `visit(id, value)` for each key that is a canonical decimal.
template <class Visitor>
void for_each_id(std::span<const std::unique_ptr<Shard>> shards, Visitor visit) {
  const auto take = [&](std::span<const KeyTally> tallies) {
    PackedKey::Scratch scratch;
    for (const KeyTally& tally : tallies) {
      if (tally.key.kind == KeyKind::word) visit(id_of(tally.key.text(scratch)), tally.value);
    }
  };
  for (const auto& shard : shards) shard->drain(take, [] { return 0; });
}

}  // namespace

bool IdBitmap::can_apply(const Rule& rule) {
  return rule.action == Action::first || rule.action == Action::absent ||
         (rule.action == Action::advance && rule.from == 0);
}

std::unique_ptr<IdBitmap> IdBitmap::take_over(std::span<const std::unique_ptr<Shard>> shards, uint64_t expected_keys,
                                              Budget& budget, const Tuning& tuning) {
  // Some is left for the keys that are not IDs.
  const size_t bytes = std::min(kMostBytes, budget.left() / 8 * 7 / 64 * 64);
  uint64_t keys = 0;
  uint64_t covered = 0;
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;
  for (const auto& shard : shards) keys += shard->size();
  for_each_id(shards, [&](uint64_t id, int64_t) {
    if (id >= bytes * 8) return;
    ++covered;
    lowest = std::min(lowest, id);
    highest = std::max(highest, id);
  });
  const bool pays = covered * 2 > keys && (highest - lowest) / 8 / tuning.bitmap_bytes_per_key <= expected_keys;
  if (!pays || !budget.take(bytes)) return nullptr;

  auto bitmap = std::make_unique<IdBitmap>(bytes);
  for_each_id(shards, [&](uint64_t id, int64_t value) {
    if (id < bitmap->limit() && value == 0) bitmap->words()[id / 64] |= uint64_t{1} << (id % 64);
  });
  return bitmap;
}

void IdBitmap::apply(const Rule& rule, const KeyBatch& keys, unsigned shard, Verdict* verdicts) {
  const std::span<const uint32_t> rows = keys.rows(shard, KeyKind::id);
  if (rule.action == Action::first) {
    for_each_bit(words(), keys, rows, verdicts,
                 [](uint64_t& word, uint64_t bit) { return (std::exchange(word, word | bit) & bit) == 0; });
  } else if (rule.action == Action::advance && rule.to != 0) {
    for_each_bit(words(), keys, rows, verdicts,
                 [](uint64_t& word, uint64_t bit) { return (std::exchange(word, word & ~bit) & bit) != 0; });
  } else {
    const bool prints_if_there = rule.action == Action::advance;
    for_each_bit(words(), keys, rows, verdicts,
                 [=](uint64_t word, uint64_t bit) { return ((word & bit) != 0) == prints_if_there; });
  }
}

}  // namespace bigset
