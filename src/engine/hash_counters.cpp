#include "engine/hash_counters.h"

#include <algorithm>
#include <span>

#include "engine/pass.h"

namespace bigset {

size_t HashCounters::memory_to_count(const Context& context) {
  return context.tuning.top_counters * (2 * sizeof(uint64_t) + context.threads * sizeof(uint16_t));
}

HashCounters::HashCounters(Source& source, Engine& engine)
    : counts_(engine.context.tuning.top_counters), lane_bits_(counts_.size()) {
  Context& context = engine.context;
  // A thread counts in 16 bits, to stay in its cache, and carries into the shared counts.
  struct Worker {
    KeyBatch keys;
    Padded<uint16_t> counts;
  };
  std::vector<Worker> workers;
  while (workers.size() < context.threads) {
    workers.push_back({KeyBatch(context.tuning.batch_records), Padded<uint16_t>(counts_.size())});
  }
  const Packing packing{engine.hasher, 1, context.tuning.pack_keys};
  const size_t size = counts_.size();
  Checksums checksums(source);
  context.begin_phase("counting", source.size().value_or(0));
  Pass(source, {.any_order = true, .checksums = &checksums}, context).run([&](const Visit& visit) {
    KeyBatch& keys = workers[visit.worker].keys;
    keys.pack(visit.batch, 0, packing);
    uint16_t* __restrict counts = workers[visit.worker].counts.data();
    const uint64_t* __restrict hashes = keys.hashes.data();
    const uint8_t* __restrict lanes = keys.lanes.data();
    for (size_t row = 0, rows = keys.size; row < rows; ++row) {
      if (lanes[row] == KeyBatch::kNoLane) continue;
      const size_t index = Hasher::slot(hashes[row], size);
      if (++counts[index] == 0) [[unlikely]] {
        std::atomic_ref(counts_[index]).fetch_add(1 << 16, std::memory_order_relaxed);
      }
    }
  });
  engine.check_unchanged(source, checksums);
  for (const Worker& worker : workers) {
    for (size_t index = 0; index < size; ++index) counts_[index] += worker.counts[index];
  }
}

uint64_t HashCounters::likely_least_count(uint64_t rank) const {
  const Padded<uint64_t> copy(counts_.size());
  const std::span<uint64_t> counts(copy.data(), copy.size());
  std::copy_n(counts_.data(), counts.size(), counts.begin());
  const auto nth_highest = [&](size_t nth) {
    const auto at = counts.begin() + static_cast<ptrdiff_t>(std::min(nth, counts.size() - 1));
    std::ranges::nth_element(counts, at, std::greater<>());
    return *at;
  };
  // Frequent keys may share a counter, and each counter has about the median from rare keys besides.
  const uint64_t common = nth_highest(counts.size() / 8);
  const uint64_t noise = nth_highest(counts.size() / 2) * 3 / 2;
  const uint64_t frequent = nth_highest(rank + rank / 8 + 1);
  return frequent > noise + common ? frequent - noise : 0;
}

void HashCounters::keep_from(uint64_t count) {
  for (size_t index = 0; index < counts_.size(); ++index)
    lane_bits_[index] = counts_[index] >= count ? 0 : KeyBatch::kNoLane;
}

void HashCounters::sift(KeyBatch& keys) const {
  const uint8_t* __restrict lane_bits = lane_bits_.data();
  const uint64_t* __restrict hashes = keys.hashes.data();
  uint8_t* __restrict lanes = keys.lanes.data();
  const size_t size = counts_.size();
  for (size_t row = 0, rows = keys.size; row < rows; ++row) lanes[row] |= lane_bits[Hasher::slot(hashes[row], size)];
}

}  // namespace bigset
