#pragma once

#include <cstdint>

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
  void add(const KeyBatch& keys);
  /// Takes keys that it does not hold out of their lanes.
  void sift(KeyBatch& keys) const;

 private:
  [[nodiscard]] uint64_t* words() const { return reinterpret_cast<uint64_t*>(pages_.data()); }

  size_t groups_;
  Pages pages_;
};

}  // namespace bigset
