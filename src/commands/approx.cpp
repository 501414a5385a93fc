#include "commands/approx.h"

#include <algorithm>
#include <cmath>

#include "engine/bloom_filter.h"
#include "engine/key_batch.h"
#include "engine/pass.h"
#include "platform/fail.h"

namespace bigset {
namespace {

// What a filter may take of a limit. It depends on nothing else, so the same options drop the same keys.
constexpr uint64_t kOtherBytes = 14 * kMiB;
uint64_t filter_bytes_in(uint64_t memory) { return memory / 16 * 13 - kOtherBytes; }
uint64_t memory_for_filter(uint64_t bytes) { return (bytes + kOtherBytes) / 13 * 16 + 16; }

// Sets `is_new` for the rows of one shard, in input order whatever the kind of their keys.
void add_keys(BloomFilter& filter, const KeyBatch& keys, unsigned shard, bool* is_new) {
  const std::span<const uint32_t> rows = keys.rows(shard, KeyKind::bytes);
  for (size_t i = 0; i < rows.size(); ++i) {
    filter.prefetch(keys.hashes[rows.data()[i + KeyBatch::kLookAhead]]);
    is_new[rows[i]] = filter.add(keys.hashes[rows[i]]);
  }
}

}  // namespace

void print_new_keys_approximately(Run& run, double rate, std::optional<uint64_t> expected_keys) {
  constexpr double kLeastRate = 1e-9;
  if (std::isnan(rate) || rate < kLeastRate || rate >= 1)
    fail("--approx takes a share from {} to below 1, such as 0.001", kLeastRate);
  Context& context = run.context;
  const BloomShape shape = BloomShape::for_rate(rate);
  // Some formats and encodings need more than their usual share beside the filter.
  const uint64_t most_bytes =
      std::min(filter_bytes_in(context.memory), context.spare_memory() - context.threads * kMiB / 2);
  const uint64_t bytes = expected_keys ? shape.bytes_for(*expected_keys) : most_bytes;
  if (bytes > most_bytes) {
    const uint64_t enough = bytes > filter_bytes_in(context.memory) ? memory_for_filter(bytes) : 2 * context.memory;
    fail("{} keys at --approx {} need a filter of {}, which does not fit in --memory {}; use -m {}",
         expected_keys.value_or(0), rate, size_text(bytes), size_text(context.memory), size_text(enough));
  }
  Source& source = run.inputs.all();
  const bool touches_little = source.size().value_or(UINT64_MAX) < bytes / 1024;
  BloomFilter filter(shape, bytes, touches_little ? Pages::Kind::small : Pages::Kind::huge);
  const uint64_t capacity = std::max(shape.keys_in(bytes), expected_keys.value_or(0));

  struct Worker {
    KeyBatch keys;
    Padded<bool> is_new;
    Padded<uint32_t> rows;
  };
  std::vector<Worker> workers;
  for (const size_t rows = context.tuning.batch_records; workers.size() < context.threads;) {
    workers.push_back({KeyBatch(rows), Padded<bool>(rows), Padded<uint32_t>(rows)});
  }
  const unsigned shards = run.engine.shards;
  const Packing packing{Hasher(0, UINT64_MAX, true), shards, false};
  const bool prints_keyless = run.prints_keyless();
  uint64_t taken = 0;
  context.begin_phase("reading", source.size().value_or(0));
  Pass(source, {.stages = shards + 2}, context).run([&](const Visit& visit) {
    auto& [keys, is_new, rows] = workers[visit.worker];
    const Batch& batch = visit.batch;
    keys.pack(batch, visit.position, packing);
    keys.group(shards);
    std::fill_n(is_new.data(), batch.size, false);
    for (unsigned shard = 0; shard < shards; ++shard) {
      visit.enter(shard);
      add_keys(filter, keys, shard, is_new.data());
      visit.leave(shard);
    }

    const auto new_keys = static_cast<uint64_t>(std::count(is_new.data(), is_new.data() + batch.size, true));
    visit.enter(shards);
    uint64_t room = capacity - std::min(capacity, std::exchange(taken, taken + new_keys));
    visit.leave(shards);
    const bool full = new_keys > room;
    size_t count = 0;
    for (uint32_t row = 0; row < batch.size && (room > 0 || !is_new[row]); ++row) {
      room -= is_new[row];
      rows[count] = row;
      count += is_new[row] || (prints_keyless && batch.states[row] == RecordState::keyless);
    }
    run.results.take(
        {batch, {rows.data(), count}, visit.position, nullptr, 0, visit.worker, [&] { visit.enter(shards + 1); }});
    if (full) {
      fail("the filter is full after {} keys, and would drop more than {} of new ones; raise {}", capacity, rate,
           expected_keys ? "--expect" : "--memory");
    }
    visit.leave(shards + 1);
  });
}

}  // namespace bigset
