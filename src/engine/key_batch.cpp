#include "engine/key_batch.h"

#include "platform/find_bytes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/key_batch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bigset::HWY_NAMESPACE {

// Plain code, which the compiler turns into each target's vector instructions.
// On entry `low` and `high` hold the 16 bytes that end each key, and `hashes` its size, or a negative number for none.
template <bool kIds>
HWY_INLINE void pack_short(size_t count, const Packing packing, uint64_t* HWY_RESTRICT low, uint64_t* HWY_RESTRICT high,
                           uint64_t* HWY_RESTRICT hashes, uint8_t* HWY_RESTRICT lanes) {
  const uint64_t shard_mask = packing.shards - 1;
  const uint64_t packed_below = packing.pack ? kMaxPackedBytes + 1 : 0;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t size = hashes[i];
    const ShortKey key(low[i], high[i], size);
    const bool is_word = key.is_word();
    auto kind = static_cast<uint64_t>(is_word ? KeyKind::word : KeyKind::pair);
    uint64_t first = is_word ? key.word() : key.pair_low();
    const uint64_t second = is_word ? 0 : key.pair_high();
    uint64_t hashed = first;
    if constexpr (kIds) {
      const uint64_t id = key.id();
      const bool is_id = id < packing.id_limit;
      kind = is_id ? static_cast<uint64_t>(KeyKind::id) : kind;
      first = is_id ? id : first;
      hashed = is_id ? id / 512 : hashed;  // a cache line of the bitmap belongs to one shard
    }
    const uint64_t hash = packing.hasher(hashed, second);
    uint64_t lane = (hash & shard_mask) * kKeyKinds + kind;
    lane = size < packed_below ? lane : static_cast<uint64_t>(KeyKind::bytes);
    low[i] = first;
    high[i] = second;
    hashes[i] = hash;
    lanes[i] = static_cast<uint8_t>(static_cast<int64_t>(size) < 0 ? KeyBatch::kNoLane : lane);
  }
}

void pack_keys(const Batch& batch, const Packing& packing, KeyBatch& keys, uint32_t* HWY_RESTRICT scratch) {
  const size_t count = batch.size;
  const std::string_view* HWY_RESTRICT texts = batch.keys;
  const RecordState* HWY_RESTRICT states = batch.states;
  uint64_t* HWY_RESTRICT low = keys.low.data();
  uint64_t* HWY_RESTRICT high = keys.high.data();
  uint64_t* HWY_RESTRICT hashes = keys.hashes.data();
  uint8_t* HWY_RESTRICT lanes = keys.lanes.data();

  // In steps that stay in L1 between the two loops.
  constexpr size_t kStep = 256;
  for (size_t from = 0; from < count; from += kStep) {
    const size_t to = std::min(from + kStep, count);
    uint8_t any_unkeyed = 0;
    for (size_t i = from; i < to; ++i) any_unkeyed |= static_cast<uint8_t>(states[i]);
    for (size_t i = from; i < to; ++i) {
      if (any_unkeyed != 0 && states[i] != RecordState::keyed) {
        hashes[i] = UINT64_MAX;
        continue;
      }
      low[i] = load<uint64_t>(texts[i].end() - 16);
      high[i] = load<uint64_t>(texts[i].end() - 8);
      hashes[i] = texts[i].size();
    }
    if (packing.id_limit > 0) {
      pack_short<true>(to - from, packing, low + from, high + from, hashes + from, lanes + from);
    } else {
      pack_short<false>(to - from, packing, low + from, high + from, hashes + from, lanes + from);
    }
  }

  const std::string_view lane_bytes(reinterpret_cast<const char*>(lanes), count);
  const size_t unpacked = bigset::find_bytes(lane_bytes, static_cast<char>(KeyKind::bytes), scratch, count);
  const Hasher hasher = packing.hasher;
  for (size_t j = 0; j < unpacked; ++j) {
    const uint32_t i = scratch[j];
    low[i] = std::bit_cast<uint64_t>(texts[i].data());
    high[i] = texts[i].size();
    hashes[i] = hasher(texts[i]);
    lanes[i] = KeyBatch::lane(hashes[i] & (packing.shards - 1), KeyKind::bytes);
  }
}

// A bit for each kind of key that is in some lane.
unsigned kinds_present(const uint8_t* HWY_RESTRICT lanes, size_t count) {
  uint8_t kinds = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint8_t kind = lanes[i] & (0x80 | (kKeyKinds - 1));
    kinds |= (kind == 0 ? 1 : 0) | (kind == 1 ? 2 : 0) | (kind == 2 ? 4 : 0) | (kind == 3 ? 8 : 0);
  }
  return kinds;
}

}  // namespace bigset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bigset {

HWY_EXPORT(pack_keys);
HWY_EXPORT(kinds_present);

// find_bytes leaves offsets of up to 64 past its text beyond the end of a list, and look-ahead follows them.
constexpr size_t kSlack = 128;

KeyBatch::KeyBatch(size_t capacity)
    : low(capacity + kSlack),
      high(capacity + kSlack),
      hashes(capacity + kSlack),
      lanes(capacity),
      rows_(capacity + kLookAhead) {}

void KeyBatch::pack(const Batch& batch, uint64_t position, const Packing& packing) {
  size = batch.size;
  weights = batch.weights;
  positions = nullptr;
  first_position = position;
  HWY_DYNAMIC_DISPATCH(pack_keys)(batch, packing, *this, rows_.data());
}

void KeyBatch::group(unsigned shards) {
  const unsigned kinds = HWY_DYNAMIC_DISPATCH(kinds_present)(lanes.data(), size);
  const std::string_view lane_bytes(reinterpret_cast<const char*>(lanes.data()), size);
  uint32_t listed = 0;
  for (unsigned lane = 0; lane < shards * kKeyKinds; ++lane) {
    if ((kinds >> (lane % kKeyKinds) & 1) != 0) {
      listed += find_bytes(lane_bytes, static_cast<char>(lane), rows_.data() + listed, size - listed);
    }
    starts_[lane + 1] = listed;
  }
}

}  // namespace bigset
#endif
