#include "engine/sieve.h"

#include <algorithm>
#include <vector>

#include "engine/pass.h"

namespace bigset {
namespace {

// A group has a cache line for each shard there may be, so shards can add keys at once.
constexpr size_t kLineWords = 8;
constexpr size_t kGroupWords = kMaxShards * kLineWords;
constexpr size_t kAhead = KeyBatch::kLookAhead;

size_t word_of(uint64_t hash, size_t groups) {
  const auto low = static_cast<uint8_t>(hash);
  return Hasher::slot(hash, groups) * kGroupWords + std::rotl(low, 3);
}

// A key's bits are all in one word.
uint64_t bits_of(uint64_t hash) {
  return uint64_t{1} << (hash >> 8 & 63) | uint64_t{1} << (hash >> 14 & 63) | uint64_t{1} << (hash >> 20 & 63) |
         uint64_t{1} << (hash >> 26 & 63);
}

// Calls `add(word, bits)` for each key of the source, where a word is kWidth words of `words`.
template <size_t kWidth, class Add>
void add_source(Source& source, uint64_t* words, size_t groups, Engine& engine, Add add) {
  Context& context = engine.context;
  std::vector<KeyBatch> batches;
  while (batches.size() < context.threads) batches.emplace_back(context.tuning.batch_records);
  const Packing packing{engine.hasher, engine.shards, context.tuning.pack_keys};
  Checksums checksums(source);
  context.begin_phase("sieving", source.size().value_or(0));
  Pass(source, {.stages = packing.shards, .any_order = true, .checksums = &checksums}, context)
      .run([&](const Visit& visit) {
        KeyBatch& keys = batches[visit.worker];
        keys.pack(visit.batch, 0, packing);
        keys.group(packing.shards);
        const uint64_t* __restrict hashes = keys.hashes.data();
        for (unsigned shard = 0; shard < packing.shards; ++shard) {
          const std::span<const uint32_t> rows = keys.rows(shard);
          const auto word = [=](size_t i) { return words + kWidth * word_of(hashes[rows.data()[i]], groups); };
          for (size_t i = 0; i < std::min(kAhead, rows.size()); ++i) __builtin_prefetch(word(i), 1);
          visit.enter(shard);
          for (size_t i = 0; i < rows.size(); ++i) {
            __builtin_prefetch(word(i + kAhead), 1);
            add(word(i), bits_of(hashes[rows[i]]));
          }
          visit.leave(shard);
        }
      });
  engine.check_unchanged(source, checksums);
}

}  // namespace

Sieve::Sieve(size_t bytes)
    : groups_(std::max<size_t>(bytes / (kGroupWords * sizeof(uint64_t)), 1)),
      pages_(groups_ * kGroupWords * sizeof(uint64_t), Pages::Kind::huge) {}

Sieve Sieve::of_keys(Source& source, size_t bytes, Engine& engine) {
  Sieve sieve(bytes);
  add_source<1>(source, sieve.words(), sieve.groups_, engine, [](uint64_t* word, uint64_t bits) { *word |= bits; });
  return sieve;
}

Sieve Sieve::of_repeated_keys(Source& source, size_t bytes, Engine& engine) {
  Sieve sieve(bytes);
  // Each word for keys seen once is followed by the one for keys seen again.
  const Pages both(2 * sieve.bytes(), Pages::Kind::huge);
  auto* pairs = reinterpret_cast<uint64_t*>(both.data());
  add_source<2>(source, pairs, sieve.groups_, engine, [](uint64_t* pair, uint64_t bits) {
    pair[1] |= bits & -uint64_t{(pair[0] & bits) == bits};
    pair[0] |= bits;
  });
  for (size_t word = 0; word < sieve.groups_ * kGroupWords; ++word) sieve.words()[word] = pairs[2 * word + 1];
  return sieve;
}

void Sieve::add(const KeyBatch& keys) {
  for (size_t row = 0; row < keys.size; ++row) words()[word_of(keys.hashes[row], groups_)] |= bits_of(keys.hashes[row]);
}

void Sieve::sift(KeyBatch& keys) const {
  const uint64_t* __restrict held = words();
  const uint64_t* __restrict hashes = keys.hashes.data();
  uint8_t* __restrict lanes = keys.lanes.data();
  const size_t groups = groups_;
  for (size_t row = 0, rows = keys.size; row < rows; ++row) {
    __builtin_prefetch(held + word_of(hashes[row + 2 * kAhead], groups));
    const uint64_t bits = bits_of(hashes[row]);
    lanes[row] |= static_cast<uint8_t>(-int{(held[word_of(hashes[row], groups)] & bits) != bits});
  }
}

}  // namespace bigset
