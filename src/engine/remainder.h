// Pairing proves that a paired key is on both sides, but not that an unpaired one is on one side only: it may have been
// paired elsewhere. Where keys are unique it never is, and a hash of each key of A shows that with no second read.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "engine/engine.h"
#include "engine/key_batch.h"
#include "engine/record_list.h"

namespace bigset {

/// The unpaired records of two sources, for as long as they fit in memory.
class Remainder {
 public:
  Remainder(KeyForm form, Engine& engine, size_t memory);

  /// For every batch of A, on any thread.
  void log_hashes(const Visit& visit);
  /// In order, on one thread at a time.
  void add(size_t side, const Batch& batch, std::span<const uint32_t> rows);
  /// Whether it holds every record of each of its keys, and so differs exactly as the two sources do. Call it once.
  bool stands_alone();

  Source& operator[](size_t side) { return *sides_[side]; }
  /// After `stands_alone`.
  [[nodiscard]] size_t memory() const { return sides_[0]->memory() + sides_[1]->memory(); }

 private:
  struct Worker {
    KeyBatch hashed;
    Padded<std::string_view> keys;
  };

  size_t write_hashes(Source& side, uint64_t* hashes);

  KeyForm form_;
  Engine& engine_;
  std::array<std::unique_ptr<RecordList>, 2> sides_;
  std::vector<Worker> workers_;
  /// By position; 0 for a record with no key.
  Pages log_;
  std::atomic<uint64_t> logged_ = 0;
  std::atomic<bool> overflowed_ = false;
};

}  // namespace bigset
