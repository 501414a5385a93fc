#include "engine/shard.h"

#include <array>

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
  tables_.for_each([&](KeyKind kind, auto& table) {
    const std::span<uint32_t> rows = keys.rows(index, kind);
    if (rows.empty()) return;
    Buckets& buckets = table.buckets;
    Trend& trend = trends_[static_cast<size_t>(kind)];
    const size_t keys_before = buckets.size();
    const Probing probing{keys, kind, rows, rule, payload_, hasher_, verdicts, trend.often_new};
    const size_t unsettled =
        trend.mostly_missing ? probe_past_summary(buckets.summary(), probing) : probe(tables_, probing);
    overflow_.add(keys, kind, rows.first(unsettled));

    trend.forecast.count(rows.size());
    trend.often_new = buckets.size() - keys_before > rows.size() / 8;
    trend.unsettled += unsettled;
    trend.mostly_missing = unsettled > rows.size() / 3 * 2 && trend.unsettled > buckets.size() && buckets.size() > 0;
    if (trend.mostly_missing && !buckets.summarised()) table.summarise(hasher_);
  });
}

// As `probe`, for a frozen table that lacks most of the keys.
size_t Shard::probe_past_summary(const Buckets::Summary summary, Probing probing) {
  const std::span<uint32_t> rows = probing.rows;
  const uint64_t* hashes = probing.keys.hashes.data();
  Verdict* verdicts = probing.verdicts;
  if (candidates_.size() < rows.size()) candidates_ = Padded<uint32_t>(probing.keys.lanes.size());
  uint32_t* candidates = candidates_.data();
  size_t missing = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    __builtin_prefetch(&summary.word(hashes[rows.data()[i + KeyBatch::kLookAhead]]));
    const uint32_t row = rows[i];
    const bool is_missing = !summary.may_hold(hashes[row]);
    verdicts[row] = static_cast<Verdict>(is_missing * static_cast<int>(Verdict::pending));
    candidates[i - missing] = rows[missing] = row;
    missing += is_missing;
  }
  probing.rows = {candidates, rows.size() - missing};
  size_t late = probe(tables_, probing);
  const size_t unsettled = missing + late;
  // The two lists are merged from the back, which needs no other room.
  for (; late > 0; --late) {
    for (; missing > 0 && rows[missing - 1] > candidates[late - 1]; --missing) {
      rows[missing - 1 + late] = rows[missing - 1];
    }
    rows[missing - 1 + late] = candidates[late - 1];
  }
  return unsettled;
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

std::vector<uint64_t> Shard::sample_words(size_t keys) {
  std::vector<uint64_t> words;
  tables_.words.buckets.for_some(keys, [&](uint64_t word, const uint64_t*) { words.push_back(word); });
  return words;
}

bool Shard::frozen() const {
  return tables_.words.buckets.frozen() || tables_.pairs.buckets.frozen() || tables_.bytes.buckets.frozen();
}

void Shard::drain(const std::function<void(std::span<const KeyTally>)>& take,
                  const std::function<int64_t()>& least_value) {
  std::array<KeyTally, kDrainedAtOnce> tallies;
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
  tables_.for_each([&](KeyKind, auto& table) { table.for_each(visit); });
  take({tallies.data(), count});
}

void Shard::grow_ahead(double share, size_t memory) {
  size_t used = 1;
  tables_.for_each([&](KeyKind, auto& table) { used += table.buckets.size() * table.bytes_per_key(); });
  const double affordable_growth = static_cast<double>(memory) / static_cast<double>(used);
  tables_.for_each([&](KeyKind kind, auto& table) {
    Forecast& forecast = trends_[static_cast<size_t>(kind)].forecast;
    const size_t keys = table.buckets.size();
    const size_t capacity = table.buckets.capacity();
    const size_t expected = std::max(forecast.soon(keys), share > 0 ? forecast.at_end(keys, share) : 0);
    if (expected <= capacity) return;
    size_t wanted =
        std::min(std::max(expected, 2 * capacity), static_cast<size_t>(static_cast<double>(keys) * affordable_growth));
    // The start of an input may be unlike the rest, so a distant goal is approached in steps.
    if (wanted > 16 * keys) wanted = 6 * keys;
    if (wanted > capacity + capacity / 4) table.reserve(wanted, hasher_);
  });
}

void Shard::reset(const Partition& partition, const Hasher& hasher, size_t memory) {
  hasher_ = hasher;
  trends_ = {};
  const auto [words, pairs, unpacked] = partition.records;
  // Unpacked keys must find the memory free, or the longest might never be settled.
  const size_t for_packed = unpacked == 0 ? memory : 0;
  const size_t for_words = for_packed / 1024 * (1024 * words / (words + 2 * pairs + unpacked));
  tables_.words.reset(words, for_words);
  tables_.pairs.reset(pairs, for_packed - for_words);
  tables_.bytes.reset(unpacked, 0);
}

}  // namespace bigset
