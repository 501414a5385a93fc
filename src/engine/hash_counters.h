#pragma once

#include <cstdint>
#include <vector>

#include "engine/engine.h"
#include "engine/key_batch.h"
#include "keys/source.h"

namespace bigset {

/// How many records of a source hash to each counter: for every key, an upper bound on its count.
class HashCounters {
 public:
  /// Reads the whole source.
  HashCounters(Source& source, Engine& engine);
  static size_t memory_to_count(const Context& context);
  [[nodiscard]] size_t memory() const { return counts_.size() * (sizeof(uint64_t) + 1); }

  /// A count that the `rank` most frequent keys very likely reach, and few others' counters do. 0 for flat data.
  [[nodiscard]] uint64_t likely_least_count(uint64_t rank) const;

  /// Makes `sift` keep the keys whose counter is at least `count`.
  void keep_from(uint64_t count);
  void sift(KeyBatch& keys) const;

 private:
  Padded<uint64_t> counts_;
  /// 0 for a counter that is kept, else `KeyBatch::kNoLane`.
  Padded<uint8_t> lane_bits_;
};

}  // namespace bigset
