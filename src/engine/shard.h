#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "engine/key_batch.h"
#include "engine/overflow.h"
#include "engine/rule.h"
#include "engine/tables.h"

namespace bigset {

/// Tallies some share of the keys: in tables while the budget lasts, and then sends the records of new keys to its
/// overflow. One thread at a time gives it records, in input order.
class Shard {
 public:
  Shard(const Payload& payload, Budget& budget, size_t most_arena_bytes, const Hasher& hasher, Overflow overflow);

  /// Applies `rule` to the rows of `keys` in the lanes of shard `index`, whose lists it uses up. Their verdicts must
  /// start as `drop`.
  void apply(const Rule& rule, const KeyBatch& keys, unsigned index, Verdict* verdicts);

  /// Counts more `records`, all at `position`, of a one-word key that it has had before. `scratch` is overwritten.
  void add_repeats(uint64_t word, uint64_t records, uint64_t position, KeyBatch& scratch);

  /// Gives the keys in its tables that are in the overflow's range and have at least `least_value()`, some at a time.
  void drain(const std::function<void(std::span<const KeyTally>)>& take, const std::function<int64_t()>& least_value);
  /// Empties the tables for a partition.
  void reset(const Partition& partition, const Hasher& hasher);

  [[nodiscard]] size_t size() const;
  [[nodiscard]] Overflow& overflow() { return overflow_; }
  [[nodiscard]] bool holds_mostly_numbers();
  [[nodiscard]] bool frozen() const;

 private:
  Payload payload_;
  Hasher hasher_;
  Tables tables_;
  Overflow overflow_;
};

}  // namespace bigset
