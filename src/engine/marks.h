// How input order comes back: the positions of the records that print are logged in any order, and then set in a
// bitmap, which a second look at the records follows. A bitmap too large for the memory is made a window at a time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/stream.h"
#include "platform/bytes.h"

namespace bigset {

/// Positions, each as two bytes of distance from the one before; or if that is backward or far, as 0 and eight bytes.
class alignas(64) PositionLog {
 public:
  explicit PositionLog(StreamWriter writer) : writer_(std::move(writer)) {}

  static constexpr size_t kMostBytes = sizeof(uint16_t) + sizeof(uint64_t);

  void add(uint64_t position) {
    const uint64_t step = position - std::exchange(last_, position);
    const bool is_near = step - 1 < UINT16_MAX;
    if (char* at = writer_.room(sizeof(uint16_t)); at != nullptr && is_near) {
      writer_.advance_to(store(at, static_cast<uint16_t>(step)));
      return;
    }
    std::array<char, kMostBytes> bytes{};
    char* end = store(bytes.data(), static_cast<uint16_t>(is_near ? step : 0));
    writer_.append({bytes.data(), is_near ? end : store(end, position)});
  }
  /// It can then be used again.
  Stream finish() {
    last_ = 0;
    return writer_.finish();
  }

 private:
  StreamWriter writer_;
  uint64_t last_ = 0;
};

class Marks {
 public:
  /// Logged positions outside [begin, end) are passed over.
  Marks(std::vector<Stream> logs, uint64_t begin, uint64_t end, size_t memory, TempStore& store, const Tuning& tuning);

  /// Only if the memory holds all of [begin, end) at once: marks more positions.
  void add(std::vector<Stream> logs);
  [[nodiscard]] size_t bytes() const { return bits_.size(); }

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
  void set_bits(std::vector<Stream> logs);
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
