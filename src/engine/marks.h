// How input order comes back: the positions of the records that print are logged in any order, and then set in a
// bitmap, which a second look at the records follows. A bitmap too large for the memory is made a window at a time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/stream.h"
#include "platform/bytes.h"

namespace bigset {

/// Positions, each as its distance from the one before.
class alignas(64) PositionLog {
 public:
  explicit PositionLog(StreamWriter writer) : writer_(std::move(writer)) {}

  void add(uint64_t position) {
    const uint64_t step = zigzag(static_cast<int64_t>(position - std::exchange(last_, position)));
    if (char* at = writer_.room(kMaxVarintBytes)) {
      writer_.advance_to(put_varint(at, step));
    } else {
      std::array<char, kMaxVarintBytes> bytes{};
      writer_.append({bytes.data(), put_varint(bytes.data(), step)});
    }
  }
  Stream finish() { return writer_.finish(); }

 private:
  StreamWriter writer_;
  uint64_t last_ = 0;
};

class Marks {
 public:
  /// Logged positions outside [begin, end) are passed over.
  Marks(std::vector<Stream> logs, uint64_t begin, uint64_t end, size_t memory, TempStore& store, const Tuning& tuning);

  /// Writes the offsets from `first` of the marked positions among the next `count`, and returns how many there are.
  /// Calls go forward.
  size_t select(uint64_t first, size_t count, uint32_t* rows);
  bool has(uint64_t position) {
    uint32_t row = 0;
    return select(position, 1, &row) == 1;
  }

 private:
  struct Stretch {
    std::vector<Stream> logs;
    uint64_t begin;
    uint64_t end;
  };
  void load_window();
  void divide(Stretch stretch);

  TempStore& store_;
  size_t buffer_bytes_;
  size_t fan_out_;
  uint64_t window_bits_;
  /// Those still to come, the next one last.
  std::vector<Stretch> stretches_;
  Pages bits_;
  uint64_t window_begin_;
  uint64_t window_end_;
};

}  // namespace bigset
