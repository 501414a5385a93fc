#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <string_view>

#include "engine/packing.h"

namespace bigset {

/// Decides where a key goes, never what it equals. Of its 64 bits, the top 32 choose a slot, the next 24 a partition,
/// and the lowest 8 a shard.
class Hasher {
 public:
  Hasher(uint64_t seed, uint64_t mask) : seed_(seed), first_(scramble(1) | 1), second_(scramble(2) | 1), mask_(mask) {}

  /// One that is independent of this, for splitting again what this put together.
  [[nodiscard]] Hasher next() const { return {scramble(3), mask_}; }

  [[nodiscard]] uint64_t operator()(std::string_view bytes) const {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed_) & mask_;
  }
  [[nodiscard]] uint64_t operator()(uint64_t low, uint64_t high) const {
    return fold(fold((fold(low * first_) + high + seed_) * second_) * 0x9E3779B97F4A7C15) & mask_;
  }
  [[nodiscard]] uint64_t operator()(const PackedKey& key) const {
    return key.kind == KeyKind::bytes ? (*this)(key.bytes()) : (*this)(key.low, key.high);
  }

  /// An index below `count`, which is at most 2^32.
  static size_t slot(uint64_t hash, size_t count) { return ((hash >> 32) * count) >> 32; }
  static constexpr uint32_t kPoints = 1 << 24;
  static uint32_t point(uint64_t hash) { return static_cast<uint32_t>(hash) >> 8; }

 private:
  static uint64_t fold(uint64_t value) { return value ^ (value >> 32); }
  [[nodiscard]] uint64_t scramble(uint64_t index) const { return XXH3_64bits_withSeed(&index, sizeof index, seed_); }

  uint64_t seed_;
  uint64_t first_;
  uint64_t second_;
  uint64_t mask_;
};

}  // namespace bigset
