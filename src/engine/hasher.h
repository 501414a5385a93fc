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
  struct Secrets {
    uint64_t seed;
    uint64_t mask;
    uint64_t first;
    uint64_t second;
  };
  static constexpr uint64_t kFinalFactor = 0x9E3779B97F4A7C15;

  Hasher(uint64_t seed, uint64_t mask) : secrets_{seed, mask, scramble(seed, 1) | 1, scramble(seed, 2) | 1} {}

  /// One that is independent of this, for splitting again what this put together.
  [[nodiscard]] Hasher next() const { return {scramble(secrets_.seed, 3), secrets_.mask}; }
  [[nodiscard]] const Secrets& secrets() const { return secrets_; }

  [[nodiscard, gnu::always_inline]] uint64_t operator()(std::string_view bytes) const {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), secrets_.seed) & secrets_.mask;
  }
  [[nodiscard]] uint64_t operator()(uint64_t low, uint64_t high) const {
    const auto& [seed, mask, first, second] = secrets_;
    return fold(fold((fold(low * first) + high + seed) * second) * kFinalFactor) & mask;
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
  static uint64_t scramble(uint64_t seed, uint64_t index) { return XXH3_64bits_withSeed(&index, sizeof index, seed); }

  Secrets secrets_;
};

}  // namespace bigset
