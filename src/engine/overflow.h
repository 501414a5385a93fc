// Where records go whose key a frozen table lacks: partitions by hash, each in input order.
//
// A record is 32 bits, of which the low 12 are a code and the rest the step from the position before; then the key;
// then the weight, if the job has weights. Codes 0 and 1 mean a packed key of one or two words, and others are 2 more
// than the size of an unpacked key. If either does not fit, the code is 4095 and both follow as 64 bits each.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/key_batch.h"
#include "engine/stream.h"

namespace bigset {

/// Of `Hasher::point`.
struct HashRange {
  uint32_t begin = 0;
  uint32_t end = Hasher::kPoints;

  [[nodiscard]] uint32_t width() const { return end - begin; }
  [[nodiscard]] bool contains(uint64_t hash) const { return Hasher::point(hash) - begin < width(); }
};

/// IDs in a bitmap never overflow.
using RecordsOfEachKind = std::array<uint64_t, kKeyKinds - 1>;

struct Partition {
  Stream stream;
  RecordsOfEachKind records{};
  size_t longest_key = 0;
};

struct OverflowShape {
  size_t partitions = 1;
  size_t buffer_bytes = 0;
  unsigned lane = 0;  ///< See `TempStore::allocate`.
};

class Overflow {
 public:
  Overflow(TempStore& store, const OverflowShape& shape, HashRange range);

  /// Records outside `range()` are passed over.
  void add(const KeyBatch& keys, KeyKind kind, std::span<const uint32_t> rows);

  [[nodiscard]] bool used() const { return !writers_.empty(); }
  [[nodiscard]] HashRange range() const { return range_; }
  /// Throws away the last partition, and narrows the range to the others.
  void drop_last();
  [[nodiscard]] uint64_t bytes() const { return bytes_; }

  /// The partitions that are not empty. It can then be used again.
  std::vector<Partition> finish();

 private:
  /// What changes with each record is in one cache line, which passes from core to core.
  struct alignas(64) Writer {
    uint64_t position = 0;
    uint64_t bytes = 0;
    size_t longest_key = 0;
    RecordsOfEachKind records{};
    StreamWriter stream;
  };

  template <KeyKind kKind>
  void add_kind(const KeyBatch& keys, std::span<const uint32_t> rows);

  TempStore& store_;
  OverflowShape shape_;
  HashRange range_;
  unsigned shift_;  ///< A partition is 2^shift points wide.
  uint64_t bytes_ = 0;
  Pages buffers_;
  std::vector<Writer> writers_;
};

class PartitionReader {
 public:
  PartitionReader(const Tuning& tuning, size_t longest_key, bool weighted);
  static size_t memory(const Tuning& tuning, size_t longest_key);

  void open(Stream stream);
  /// The position of the next record; none at the end.
  std::optional<uint64_t> peek();
  /// Reads some of the records before `end_position` into `keys`, as one shard, and returns the bytes they took.
  size_t read(KeyBatch& keys, uint64_t end_position, const Hasher& hasher);

 private:
  StreamReader reader_;
  bool weighted_;
  uint64_t position_ = 0;
  Padded<uint64_t> positions_;
  Padded<int64_t> weights_;
};

}  // namespace bigset
