#pragma once

#include <cstdint>
#include <functional>

#include "engine/key_batch.h"
#include "platform/buffer.h"
#include "platform/tuning.h"

namespace bigset {

/// One thread's small table of frequent one-word keys. A key's first record goes on to its shard; its later ones are
/// counted here, in the thread's own cache. A slot is given up only by a key that never came again.
class HotKeys {
 public:
  explicit HotKeys(const Tuning& tuning) : words_(tuning.hot_keys), records_(tuning.hot_keys) {}
  static size_t memory(const Tuning& tuning) { return tuning.hot_keys * 2 * sizeof(uint64_t); }

  /// Takes repeats that it knows out of their lanes, for as long as that pays. Only with `counts` are they all counted.
  void absorb(KeyBatch& keys, bool counts);
  [[nodiscard]] bool useful() const { return useful_; }
  /// Calls `take(key, records absorbed)`, and forgets everything.
  void flush(const std::function<void(uint64_t word, uint64_t records)>& take);

 private:
  // A small input is done before the table would repay its pages.
  static constexpr uint64_t kFirstBatch = 8;

  /// Absorbs more slowly, and takes in new keys.
  size_t learn(KeyBatch& keys);

  Padded<uint64_t> words_;
  Padded<uint64_t> records_;
  uint64_t batches_ = 0;
  bool useful_ = false;
};

}  // namespace bigset
