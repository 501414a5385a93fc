#include "engine/shard.h"

#include <array>

#include "engine/probe.h"
#include "platform/fail.h"

namespace bigset {
namespace {

[[noreturn]] void fail_sum(const PackedKey& key) {
  PackedKey::Scratch scratch;
  fail("the sum for the key '{}' does not fit in signed 64 bits", key.text(scratch).substr(0, 100));
}

}  // namespace

Shard::Shard(const Payload& payload, Budget& budget, size_t most_arena_bytes, const Hasher& hasher, Overflow overflow)
    : payload_(payload),
      hasher_(hasher),
      // A head counts the arena's words in 32 bits.
      tables_{{payload.words(), budget},
              {payload.words(), budget},
              {payload.words(), budget, std::min<size_t>(most_arena_bytes, size_t{8} << 32)}},
      overflow_(std::move(overflow)) {}

void Shard::apply(const Rule& rule, const KeyBatch& keys, unsigned index, Verdict* verdicts) {
  for (const KeyKind kind : {KeyKind::word, KeyKind::pair, KeyKind::bytes}) {
    const std::span<uint32_t> rows = keys.rows(index, kind);
    if (rows.empty()) continue;
    overflow_.add(keys, kind, rows.first(probe(tables_, {keys, kind, rows, rule, payload_, hasher_, verdicts})));
  }
}

void Shard::add_repeats(uint64_t word, uint64_t records, uint64_t position, KeyBatch& scratch) {
  const auto weight = static_cast<int64_t>(records);
  scratch.low[0] = word;
  scratch.high[0] = 0;
  scratch.hashes[0] = hasher_(word, 0);
  scratch.first_position = position;
  scratch.weights = &weight;
  uint32_t row = 0;
  Verdict verdict{};
  const bool unsettled =
      probe(tables_, {scratch, KeyKind::word, {&row, 1}, {Action::add}, payload_, hasher_, &verdict}) > 0;
  scratch.weights = nullptr;
  // This job's overflow has no weights.
  for (; unsettled && records > 0; --records) overflow_.add(scratch, KeyKind::word, {&row, 1});
}

size_t Shard::size() const {
  return tables_.words.buckets.size() + tables_.pairs.buckets.size() + tables_.bytes.buckets.size();
}

bool Shard::holds_mostly_numbers() {
  size_t numbers = 0;
  tables_.words.for_each([&](const PackedKey& key, const uint64_t*) { numbers += key.is_numeric(); });
  return 2 * numbers > size();
}

bool Shard::frozen() const {
  return tables_.words.buckets.frozen() || tables_.pairs.buckets.frozen() || tables_.bytes.buckets.frozen();
}

void Shard::drain(const std::function<void(std::span<const KeyTally>)>& take,
                  const std::function<int64_t()>& least_value) {
  std::array<KeyTally, 256> tallies;
  size_t count = 0;
  int64_t least = least_value();
  const Payload layout = payload_;
  const HashRange range = overflow_.range();
  const bool all_in_range = range.width() == Hasher::kPoints;
  const auto visit = [&](const PackedKey& key, const uint64_t* payload) {
    if (layout.weighted && payload[layout.words() - 1] != 0) fail_sum(key);
    const int64_t value = layout.value ? static_cast<int64_t>(payload[0]) : 0;
    if (value < least || !(all_in_range || range.contains(hasher_(key)))) return;
    tallies[count++] = {key, value, layout.position != Payload::Position::none ? payload[1] : 0};
    if (count == tallies.size()) {
      take({tallies.data(), std::exchange(count, 0)});
      least = least_value();
    }
  };
  tables_.words.for_each(visit);
  tables_.pairs.for_each(visit);
  tables_.bytes.for_each(visit);
  take({tallies.data(), count});
}

void Shard::reset(const Partition& partition, const Hasher& hasher) {
  hasher_ = hasher;
  tables_.words.reset(partition.records[static_cast<size_t>(KeyKind::word)]);
  tables_.pairs.reset(partition.records[static_cast<size_t>(KeyKind::pair)]);
  tables_.bytes.reset(partition.records[static_cast<size_t>(KeyKind::bytes)]);
}

}  // namespace bigset
