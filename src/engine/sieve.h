#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "engine/engine.h"
#include "engine/key_batch.h"
#include "keys/source.h"

namespace bigset {

/// A Bloom filter in front of a tally. It may let any key through, but never stops one that it was given, so the
/// result stays exact and only the keys that matter take room in the tables.
class Sieve {
 public:
  /// An empty one of about `bytes`.
  explicit Sieve(size_t bytes);
  /// Reads all of `source`, and holds its keys.
  static Sieve of_keys(Source& source, size_t bytes, Engine& engine);
  /// The same for the keys that it has more than once. Takes three times `bytes` meanwhile.
  static Sieve of_repeated_keys(Source& source, size_t bytes, Engine& engine);

  [[nodiscard]] size_t bytes() const { return pages_.size(); }
  /// In the source that it was made of, skipped ones included.
  [[nodiscard]] uint64_t records() const { return records_; }
  void add(std::span<const uint64_t> hashes);
  [[nodiscard]] bool may_hold(uint64_t hash) const { return (words()[word_of(hash)] & bits_of(hash)) == bits_of(hash); }
  /// Takes keys that it does not hold out of their lanes.
  void sift(KeyBatch& keys) const;

 private:
  // A group has a cache line for each shard there may be, so shards can add keys at once.
  static constexpr size_t kGroupWords = kMaxShards * 8;

  // A key's bits are all in one word. Looking up two pairs of them is quicker than four shifts.
  static constexpr auto kPairs = [] {
    std::array<uint64_t, 512> pairs{};
    for (size_t i = 0; i < pairs.size(); ++i) pairs[i] = uint64_t{1} << i % 32 | uint64_t{1} << (i + 1 + i / 32) % 32;
    return pairs;
  }();

  [[nodiscard]] size_t word_of(uint64_t hash) const {
    return Hasher::slot(hash, groups_) * kGroupWords + std::rotl(static_cast<uint8_t>(hash), 3);
  }
  static uint64_t bits_of(uint64_t hash) {
    return kPairs[hash >> 8 & 511] | kPairs[static_cast<uint32_t>(hash) >> 23] << 32;
  }

  template <size_t kWidth, class Add>
  void add_source(Source& source, uint64_t* words, Engine& engine, Add add);
  [[nodiscard]] uint64_t* words() const { return reinterpret_cast<uint64_t*>(pages_.data()); }

  size_t groups_;
  uint64_t records_ = 0;
  Pages pages_;
};

}  // namespace bigset
