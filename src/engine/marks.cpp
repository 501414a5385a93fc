#include "engine/marks.h"

#include <algorithm>
#include <bit>

namespace bigset {
namespace {

// Calls `visit(position - begin)` for the logged positions in [begin, end).
template <class Visitor>
void read_logs(std::vector<Stream> logs, uint64_t begin, uint64_t end, size_t buffer_bytes, Visitor visit) {
  StreamReader reader(buffer_bytes, 2 * PositionLog::kMostBytes);
  for (Stream& log : logs) {
    reader.open(std::move(log));
    uint64_t position = 0;
    while (!reader.all_buffered()) {
      reader.fill(2 * PositionLog::kMostBytes);
      const char* at = reader.buffered().data();
      const char* whole_before = reader.buffered().end() - (reader.all_buffered() ? 0 : PositionLog::kMostBytes);
      while (at < whole_before) {
        const auto step = load<uint16_t>(std::exchange(at, at + sizeof(uint16_t)));
        position += step;
        if (step == 0) [[unlikely]] {
          position = load<uint64_t>(std::exchange(at, at + sizeof(uint64_t)));
        }
        if (position - begin < end - begin) visit(position - begin);
      }
      reader.skip_to(at);
    }
  }
}

}  // namespace

Marks::Marks(std::vector<Stream> logs, uint64_t begin, uint64_t end, size_t memory, TempStore& store,
             const Tuning& tuning)
    : store_(store),
      buffer_bytes_(tuning.spill_buffer_bytes),
      fan_out_(std::clamp<size_t>(memory / 2 / (buffer_bytes_ + 4 * kKiB), 2, tuning.max_partitions)),
      window_bits_(std::max<size_t>(std::min(memory - buffer_bytes_, tuning.max_mark_bytes) / 8, 1) * 64),
      window_begin_(begin),
      window_end_(begin) {
  stretches_.push_back({std::move(logs), begin, end});
}

void Marks::divide(Stretch stretch) {
  const uint64_t windows = (stretch.end - stretch.begin - 1) / window_bits_ + 1;
  const uint64_t width = ((windows - 1) / fan_out_ + 1) * window_bits_;
  std::vector<PositionLog> parts;
  for (uint64_t at = stretch.begin; at < stretch.end; at += width)
    parts.emplace_back(StreamWriter(store_, buffer_bytes_, 0));
  read_logs(std::move(stretch.logs), stretch.begin, stretch.end, buffer_bytes_,
            [&](uint64_t offset) { parts[offset / width].add(stretch.begin + offset); });
  for (size_t part = parts.size(); part-- > 0;) {
    const uint64_t begin = stretch.begin + part * width;
    stretches_.push_back({{}, begin, std::min(begin + width, stretch.end)});
    stretches_.back().logs.push_back(parts[part].finish());
  }
}

void Marks::load_window() {
  bits_ = Pages();
  for (;;) {
    Stretch stretch = std::move(stretches_.back());
    stretches_.pop_back();
    if (stretch.end - stretch.begin > window_bits_) {
      divide(std::move(stretch));
      continue;
    }
    window_begin_ = stretch.begin;
    window_end_ = stretch.end;
    bits_ = Pages((window_end_ - window_begin_) / 8 + 2 * sizeof(uint64_t), Pages::Kind::huge);
    set_bits(std::move(stretch.logs));
    return;
  }
}

void Marks::set_bits(std::vector<Stream> logs) {
  auto* words = reinterpret_cast<uint64_t*>(bits_.data());
  read_logs(std::move(logs), window_begin_, window_end_, buffer_bytes_,
            [words](uint64_t offset) { words[offset / 64] |= uint64_t{1} << (offset % 64); });
}

void Marks::add(std::vector<Stream> logs) {
  if (!stretches_.empty()) load_window();
  set_bits(std::move(logs));
}

size_t Marks::select(uint64_t first, size_t count, uint32_t* rows) {
  // As many bits as one unaligned load is sure to hold.
  constexpr uint64_t kStep = 56;
  size_t found = 0;
  const uint64_t end = first + count;
  for (uint64_t at = std::max(first, window_begin_); at < end;) {
    if (at >= window_end_) {
      if (stretches_.empty()) break;
      load_window();
      continue;
    }
    const uint64_t offset = at - window_begin_;
    const uint64_t taken = std::min({kStep, end - at, window_end_ - at});
    uint64_t bits = (load<uint64_t>(bits_.data() + offset / 8) >> (offset % 8)) & ((uint64_t{1} << taken) - 1);
    for (; bits != 0; bits &= bits - 1) rows[found++] = at - first + std::countr_zero(bits);
    at += taken;
  }
  return found;
}

}  // namespace bigset
