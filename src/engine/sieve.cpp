#include "engine/sieve.h"

#include <algorithm>
#include <vector>

#include "engine/pass.h"

namespace bigset {

// Calls `add(word, bits)` for each key of the source, where a word is kWidth words of `words`.
template <size_t kWidth, class Add>
void Sieve::add_source(Source& source, uint64_t* words, Engine& engine, Add add) {
  Context& context = engine.context;
  std::vector<KeyBatch> batches;
  while (batches.size() < context.threads) batches.emplace_back(context.tuning.batch_records);
  const Packing packing{engine.hasher, engine.shards, context.tuning.pack_keys};
  Checksums checksums(source);
  context.begin_phase("sieving", source.size().value_or(0));
  Pass pass(source, {.stages = packing.shards, .any_order = true, .checksums = &checksums}, context);
  pass.run([&](const Visit& visit) {
    KeyBatch& keys = batches[visit.worker];
    keys.pack(visit.batch, 0, packing);
    keys.group(packing.shards);
    // The keys themselves are not needed, so their arrays take each one's word and bits, shard after shard.
    uint64_t* __restrict places = keys.low.data();
    uint64_t* __restrict bits = keys.high.data();
    std::array<size_t, kMaxShards + 1> starts{};
    for (size_t shard = 0, listed = 0; shard < packing.shards; starts[++shard] = listed) {
      for (const uint32_t row : keys.rows(shard)) {
        places[listed] = kWidth * word_of(keys.hashes[row]);
        bits[listed++] = bits_of(keys.hashes[row]);
      }
    }
    for (unsigned shard = 0; shard < packing.shards; ++shard) {
      visit.enter(shard);
      for (size_t i = starts[shard], end = starts[shard + 1]; i < end; ++i) {
        __builtin_prefetch(words + places[std::min(i + 2 * KeyBatch::kLookAhead, end - 1)], 1);
        add(words + places[i], bits[i]);
      }
      visit.leave(shard);
    }
  });
  records_ = pass.next_position();
  engine.check_unchanged(source, checksums);
}

Sieve::Sieve(size_t bytes)
    : groups_(std::max<size_t>(bytes / (kGroupWords * sizeof(uint64_t)), 1)),
      pages_(groups_ * kGroupWords * sizeof(uint64_t), Pages::Kind::huge) {}

Sieve Sieve::of_keys(Source& source, size_t bytes, Engine& engine) {
  Sieve sieve(bytes);
  sieve.add_source<1>(source, sieve.words(), engine, [](uint64_t* word, uint64_t bits) { *word |= bits; });
  return sieve;
}

Sieve Sieve::of_repeated_keys(Source& source, size_t bytes, Engine& engine) {
  Sieve sieve(bytes);
  // Each word for keys seen once is followed by the one for keys seen again.
  const Pages both(2 * sieve.bytes(), Pages::Kind::huge);
  auto* pairs = reinterpret_cast<uint64_t*>(both.data());
  sieve.add_source<2>(source, pairs, engine, [](uint64_t* pair, uint64_t bits) {
    pair[1] |= bits & -uint64_t{(pair[0] & bits) == bits};
    pair[0] |= bits;
  });
  for (size_t word = 0; word < sieve.groups_ * kGroupWords; ++word) sieve.words()[word] = pairs[2 * word + 1];
  return sieve;
}

void Sieve::add(std::span<const uint64_t> hashes) {
  for (const uint64_t hash : hashes) words()[word_of(hash)] |= bits_of(hash);
}

void Sieve::sift(KeyBatch& keys) const {
  const uint64_t* __restrict held = words();
  const uint64_t* __restrict hashes = keys.hashes.data();
  uint8_t* __restrict lanes = keys.lanes.data();
  // The words of the next rows, which are on their way to the cache.
  std::array<const uint64_t*, 2 * KeyBatch::kLookAhead> coming{};
  const auto fetch = [&](size_t row) { __builtin_prefetch(coming[row % coming.size()] = held + word_of(hashes[row])); };
  for (size_t row = 0; row < coming.size(); ++row) fetch(row);
  for (size_t row = 0, rows = keys.size; row < rows; ++row) {
    const uint64_t missing = bits_of(hashes[row]) & ~*coming[row % coming.size()];
    lanes[row] |= static_cast<uint8_t>(-int{missing != 0});
    fetch(row + coming.size());
  }
}

}  // namespace bigset
