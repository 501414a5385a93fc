#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>

#include "engine/rule.h"
#include "platform/buffer.h"

namespace bigset {

/// Each key's count, at the position of its first record: a byte for each record. A count that was never set is 1.
class CountsByPosition {
 public:
  explicit CountsByPosition(uint64_t records) : repeats_(records, Pages::Kind::huge) {}
  /// A large count takes a node of the map, and `kLarge` records to make.
  [[nodiscard]] size_t memory() const { return repeats_.size() + repeats_.size() / kLarge * 64; }

  /// Thread-safe.
  void set(std::span<const KeyTally> tallies) {
    for (const KeyTally& tally : tallies) {
      repeats_.data()[tally.position] = static_cast<char>(std::min(tally.value - 1, kLarge));
      if (tally.value - 1 < kLarge) continue;
      const std::lock_guard lock(mutex_);
      large_[tally.position] = tally.value;
    }
  }

  int64_t operator[](uint64_t position) const {
    const int64_t repeats = static_cast<uint8_t>(repeats_.data()[position]);
    return repeats < kLarge ? repeats + 1 : large_.at(position);
  }

 private:
  static constexpr int64_t kLarge = 255;

  Pages repeats_;
  std::mutex mutex_;
  std::map<uint64_t, int64_t> large_;
};

}  // namespace bigset
