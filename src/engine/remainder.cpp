#include "engine/remainder.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

#include "engine/sieve.h"

namespace bigset {

Remainder::Remainder(KeyForm form, Engine& engine, size_t memory)
    : form_(form), engine_(engine), log_(memory / 2, Pages::Kind::huge) {
  const size_t rows = engine.context.tuning.batch_records;
  for (auto& side : sides_) side = std::make_unique<RecordList>(form, memory / 6, rows);
  while (workers_.size() < engine.context.threads) workers_.push_back({KeyBatch(rows), Padded<std::string_view>(rows)});
}

void Remainder::log_hashes(const Visit& visit) {
  Batch batch = visit.batch;
  if ((visit.position + batch.size) * sizeof(uint64_t) >= log_.size()) overflowed_ = true;
  if (overflowed_) return;
  auto& [hashed, keys] = workers_[visit.worker];
  if (form_ == KeyForm::key_and_contents) {
    for (size_t row = 0; row < batch.size; ++row) {
      if (batch.states[row] == RecordState::keyed) keys[row] = KeyAndContents(batch.keys[row]).key;
    }
    batch.keys = keys.data();
  }
  hashed.pack(batch, 0, {engine_.hasher, 1, engine_.context.tuning.pack_keys});
  uint64_t* __restrict log = reinterpret_cast<uint64_t*>(log_.data()) + visit.position;
  for (size_t row = 0; row < batch.size; ++row) {
    log[row] = hashed.hashes[row] & -uint64_t{batch.states[row] == RecordState::keyed};
  }
  logged_ += batch.size;
}

void Remainder::add(size_t side, const Batch& batch, std::span<const uint32_t> rows) {
  if (!overflowed_ && !sides_[side]->add(batch, rows)) overflowed_ = true;
}

size_t Remainder::write_hashes(Source& side, uint64_t* hashes) {
  size_t count = 0;
  KeyBatch& hashed = workers_.front().hashed;
  const std::unique_ptr<Scan> scan = side.scan(false);
  for (const std::unique_ptr<Reader> reader = scan->reader(); reader->next_block();) {
    const Batch& batch = reader->frame();
    reader->pick_keys(KeyForm::key);
    hashed.pack(batch, 0, {engine_.hasher, 1, engine_.context.tuning.pack_keys});
    for (size_t row = 0; row < batch.size; ++row) {
      if (hashed.lanes[row] != KeyBatch::kNoLane) hashes[count++] = hashed.hashes[row];
    }
  }
  return count;
}

bool Remainder::stands_alone() {
  const Pages log = std::move(log_);
  if (overflowed_) return false;
  const Padded<uint64_t> unpaired(sides_[0]->count() + sides_[1]->count());
  const size_t of_a = write_hashes(*sides_[0], unpaired.data());
  const std::span<uint64_t> sorted(unpaired.data(), of_a + write_hashes(*sides_[1], unpaired.data() + of_a));
  workers_.clear();
  hwy::Sorter()(sorted.data(), sorted.size(), hwy::SortAscending());
  Sieve sieve(4 * sorted.size());
  sieve.add(sorted);

  // A's own unpaired records match. Any other match may be a paired record with an unpaired one's key.
  std::atomic<uint64_t> matches = 0;
  const unsigned threads = engine_.context.threads;
  run_parallel(threads, [&](unsigned worker) {
    const auto* hashes = reinterpret_cast<const uint64_t*>(log.data());
    matches +=
        std::count_if(hashes + logged_ * worker / threads, hashes + logged_ * (worker + 1) / threads,
                      [&](uint64_t hash) { return sieve.may_hold(hash) && std::ranges::binary_search(sorted, hash); });
  });
  return matches == of_a;
}

}  // namespace bigset
