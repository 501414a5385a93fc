#include "engine/shard.h"

#include <array>

#include "platform/fail.h"

namespace bigset {
namespace {

constexpr bool inserts(Action action) { return action != Action::absent && action != Action::advance; }

// The hot loop. Moves the rows that a frozen table could not settle to the front of `rows`, and returns their number.
// kPlain means that the payload is at most a count and a first position.
template <Action kAction, bool kPlain, class Table>
[[gnu::noinline]] size_t probe_rows(Table& table, const Hasher& hasher, const Rule rule, const Payload layout,
                                    const KeyBatch& keys, std::span<uint32_t> rows, Verdict* __restrict verdicts) {
  constexpr size_t kFar = KeyBatch::kLookAhead;
  constexpr size_t kNear = kFar / 2;
  typename Table::Probe probe(table, hasher);
  const uint64_t* __restrict low = keys.low.data();
  const uint64_t* __restrict high = keys.high.data();
  const uint64_t* __restrict hashes = keys.hashes.data();
  uint32_t* row_list = rows.data();
  const size_t count = rows.size();
  const bool frozen = table.slots.frozen();

  for (size_t i = 0; i < std::min(kFar, count); ++i) probe.prefetch_far(hashes[row_list[i]]);
  for (size_t i = 0; i < std::min(kNear, count); ++i) probe.prefetch_near(hashes[row_list[i]]);
  size_t unsettled = 0;
  for (size_t i = 0; i < count; ++i) {
    probe.prefetch_far(hashes[row_list[i + kFar]]);
    probe.prefetch_near(hashes[row_list[i + kNear]]);
    const uint32_t row = row_list[i];
    uint64_t* payload = nullptr;
    if (!probe.find(low[row], high[row], hashes[row], payload)) {
      if (inserts(kAction) ? !probe.insert(low[row], high[row], hashes[row], payload) : frozen) {
        verdicts[row] = Verdict::pending;
        row_list[unsettled++] = row;
        continue;
      }
      if constexpr (kAction == Action::first || kAction == Action::absent) verdicts[row] = Verdict::print;
      if constexpr (!inserts(kAction)) continue;
      if constexpr (kAction == Action::add || kAction == Action::mark) {
        verdicts[row] = Verdict::pending;
        if (layout.position != Payload::Position::none) payload[1] = keys.position(row);
      }
    }
    if constexpr (kAction == Action::advance) {
      const bool matches = payload[0] == rule.from;
      verdicts[row] = matches ? Verdict::print : Verdict::drop;
      if (rule.to != rule.from) payload[0] = matches ? rule.to : payload[0];
    } else if constexpr (kAction == Action::mark) {
      payload[0] |= rule.to;
    } else if constexpr (kAction == Action::add && kPlain) {
      ++payload[0];
    } else if constexpr (kAction == Action::add) {
      const int64_t weight = layout.weighted ? keys.weights[row] : 1;
      int64_t sum = 0;
      if (__builtin_add_overflow(static_cast<int64_t>(payload[0]), weight, &sum)) {
        payload[layout.words() - 1] += weight < 0 ? -1 : 1;
      }
      payload[0] = sum;
      if (layout.position == Payload::Position::last) {
        payload[1] = keys.position(row);
        verdicts[row] = Verdict::pending;
      }
    }
  }
  return unsettled;
}

[[noreturn]] void fail_sum(const PackedKey& key) {
  PackedKey::Scratch scratch;
  fail("the sum for the key '{}' does not fit in signed 64 bits", key.text(scratch).substr(0, 100));
}

}  // namespace

Shard::Shard(const Payload& payload, Budget& budget, size_t most_arena_bytes, const Hasher& hasher, Overflow overflow)
    : payload_(payload),
      hasher_(hasher),
      words_(payload.words(), budget),
      pairs_(payload.words(), budget),
      // A slot counts the arena's words in 32 bits.
      bytes_(payload.words(), budget, std::min<size_t>(most_arena_bytes, size_t{8} << 32)),
      overflow_(std::move(overflow)) {}

template <class Table>
void Shard::apply_kind(Table& table, KeyKind kind, const Rule& rule, const KeyBatch& keys, unsigned index,
                       Verdict* verdicts) {
  const std::span<uint32_t> rows = keys.rows(index, kind);
  if (rows.empty()) return;
  auto* loop = probe_rows<Action::first, true, Table>;
  if (rule.action == Action::absent) loop = probe_rows<Action::absent, true, Table>;
  if (rule.action == Action::advance) loop = probe_rows<Action::advance, true, Table>;
  if (rule.action == Action::mark) loop = probe_rows<Action::mark, true, Table>;
  if (rule.action == Action::add) {
    const bool plain = !payload_.weighted && payload_.position != Payload::Position::last;
    loop = plain ? probe_rows<Action::add, true, Table> : probe_rows<Action::add, false, Table>;
  }
  overflow_.add(keys, kind, rows.first(loop(table, hasher_, rule, payload_, keys, rows, verdicts)));
}

void Shard::apply(const Rule& rule, const KeyBatch& keys, unsigned index, Verdict* verdicts) {
  apply_kind(words_, KeyKind::word, rule, keys, index, verdicts);
  apply_kind(pairs_, KeyKind::pair, rule, keys, index, verdicts);
  apply_kind(bytes_, KeyKind::bytes, rule, keys, index, verdicts);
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
  words_.for_each(visit);
  pairs_.for_each(visit);
  bytes_.for_each(visit);
  take({tallies.data(), count});
}

void Shard::reset(const Partition& partition, const Hasher& hasher) {
  hasher_ = hasher;
  words_.reset(partition.records[static_cast<size_t>(KeyKind::word)]);
  pairs_.reset(partition.records[static_cast<size_t>(KeyKind::pair)]);
  bytes_.reset(partition.records[static_cast<size_t>(KeyKind::bytes)]);
}

}  // namespace bigset
