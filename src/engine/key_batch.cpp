#include "engine/key_batch.h"

#include "platform/find_bytes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/key_batch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bigset::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<uint64_t, 8>;
using Words = hn::Vec<Tag>;

HWY_INLINE Words all(uint64_t value) { return hn::Set(Tag(), value); }

// Ones in the top `bytes` bytes, up to all eight.
HWY_INLINE Words top_bytes(Words bytes) {
  const Words half = hn::ShiftLeft<2>(bytes);
  return hn::Not(hn::Shr(hn::Shr(all(UINT64_MAX), half), half));
}

// The top bit of each byte that is outside [first, last].
HWY_INLINE Words outside(Words bytes, uint64_t first, uint64_t last) {
  const Words seven_bits = bytes & all(0x7F * kEachByte);
  const Words below = hn::Not(seven_bits + all((0x80 - first) * kEachByte));
  return (bytes | below | (seven_bits + all((0x7F - last) * kEachByte))) & all(0x80 * kEachByte);
}

// Several keys at once, one in each lane. Lanes whose key is too long hold nonsense.
struct ShortKeys {
  Words size;
  Words high_mask;
  Words low_mask;
  Words low;
  Words high;

  static HWY_INLINE ShortKeys from(Words size, Words low, Words high) {
    const Words in_high = hn::Min(size, all(8));
    const Words high_mask = top_bytes(in_high);
    const Words low_mask = top_bytes((size - in_high) & all(7));
    return {size, high_mask, low_mask, low & low_mask, high & high_mask};
  }

  [[nodiscard]] HWY_INLINE hn::Mask<Tag> all_in(uint64_t first, uint64_t last) const {
    const Words strays = (outside(low, first, last) & low_mask) | (outside(high, first, last) & high_mask);
    return hn::AndNot(size == all(0), strays == all(0));
  }

  [[nodiscard]] HWY_INLINE Words word() const {
    const Words step = all((0x31 - ',') * kEachByte);
    return ((low + step) & all(kLowNibbles) & low_mask) |
           hn::ShiftLeft<4>((high + step) & all(kLowNibbles) & high_mask);
  }

  // The value of a decimal of up to ten digits with no leading zero; else UINT64_MAX.
  [[nodiscard]] HWY_INLINE Words id() const {
    const Words tens = low & all(kLowNibbles);
    Words value = high & all(kLowNibbles);
    const Words first_digit = hn::IfThenElse(all(8) < size, hn::AndNot(hn::ShiftLeft<8>(low_mask), tens),
                                             hn::AndNot(hn::ShiftLeft<8>(high_mask), value));
    const auto leading_zero = hn::And(first_digit == all(0), all(1) < size);
    value = (value * all(10) + hn::ShiftRight<8>(value)) & all(0x00FF00FF00FF00FF);
    value = (value * all(100) + hn::ShiftRight<16>(value)) & all(0x0000FFFF0000FFFF);
    value = (value * all(10000) + hn::ShiftRight<32>(value)) & all(0xFFFFFFFF);
    value += hn::ShiftRight<56>(tens * all(10 * 256 + 1)) * all(100'000'000);
    return hn::IfThenElse(hn::AndNot(leading_zero, hn::And(all_in('0', '9'), size < all(11))), value, all(UINT64_MAX));
  }
};

// `Hasher::operator()` for several packed keys.
HWY_INLINE Words hash_packed(const Hasher::Secrets& secrets, Words low, Words high) {
  Words hash = low * all(secrets.first);
  hash = ((hash ^ hn::ShiftRight<32>(hash)) + high + all(secrets.seed)) * all(secrets.second);
  hash = (hash ^ hn::ShiftRight<32>(hash)) * all(Hasher::kFinalFactor);
  return (hash ^ hn::ShiftRight<32>(hash)) & all(secrets.mask);
}

// On entry `low` and `high` hold the 16 bytes that end each key, and `hashes` its size. It runs on to a whole vector.
template <bool kIds>
HWY_INLINE void pack_short(size_t from, size_t to, const Packing& packing, const KeyBatch& keys) {
  const Tag tag;
  const hn::Rebind<uint8_t, Tag> lane_tag;
  const Hasher::Secrets secrets = packing.hasher.secrets();
  const Words shard_mask = all(packing.shards - 1);
  const Words id_limit = all(packing.id_limit);
  uint64_t* HWY_RESTRICT low = keys.low.data();
  uint64_t* HWY_RESTRICT high = keys.high.data();
  uint64_t* HWY_RESTRICT hashes = keys.hashes.data();
  uint8_t* HWY_RESTRICT lanes = keys.lanes.data();
  for (size_t i = from; i < to; i += hn::Lanes(tag)) {
    const auto key = ShortKeys::from(hn::Load(tag, hashes + i), hn::Load(tag, low + i), hn::Load(tag, high + i));
    const auto is_numeric = key.all_in(',', ':');
    const auto is_tiny = key.size < all(8);
    const auto is_word = hn::Or(is_numeric, is_tiny);
    Words kind = hn::IfThenZeroElse(is_word, all(static_cast<uint64_t>(KeyKind::pair)));
    Words first = hn::IfThenElse(is_tiny, key.high, key.low ^ hn::ShiftLeft<8>(key.high)) | (key.size + all(1));
    first = hn::IfThenElse(is_numeric, key.word(), first);
    const Words second = hn::IfThenZeroElse(is_word, key.high);
    Words hashed = first;
    if constexpr (kIds) {
      const Words id = key.id();
      const auto is_id = id < id_limit;
      kind = hn::IfThenElse(is_id, all(static_cast<uint64_t>(KeyKind::id)), kind);
      first = hn::IfThenElse(is_id, id, first);
      hashed = hn::IfThenElse(is_id, hn::ShiftRight<9>(id), hashed);  // a cache line of the bitmap has one shard
    }
    const Words hash = hash_packed(secrets, hashed, second);
    hn::Store(first, tag, low + i);
    hn::Store(second, tag, high + i);
    hn::Store(hash, tag, hashes + i);
    hn::StoreU(hn::TruncateTo(lane_tag, hn::ShiftLeft<2>(hash & shard_mask) | kind), lane_tag, lanes + i);
  }
}

void pack_keys(const Batch& batch, const Packing& packing, KeyBatch& keys) {
  static_assert(kKeyKinds == 4 && static_cast<int>(KeyKind::word) == 0);
  const std::string_view* HWY_RESTRICT texts = batch.keys;
  const RecordState* HWY_RESTRICT states = batch.states;
  uint64_t* HWY_RESTRICT low = keys.low.data();
  uint64_t* HWY_RESTRICT high = keys.high.data();
  uint64_t* HWY_RESTRICT hashes = keys.hashes.data();
  uint8_t* HWY_RESTRICT lanes = keys.lanes.data();
  const Hasher hasher = packing.hasher;
  const uint64_t shard_mask = packing.shards - 1;
  const size_t packed_below = packing.pack ? kMaxPackedBytes + 1 : 0;

  // In steps that stay in L1 between the loops.
  constexpr size_t kStep = 256;
  for (size_t from = 0; from < batch.size; from += kStep) {
    const size_t to = std::min(from + kStep, batch.size);
    uint8_t any_unkeyed = 0;
    for (size_t i = from; i < to; ++i) any_unkeyed |= static_cast<uint8_t>(states[i]);
    const auto is_keyed = [&](size_t i) { return any_unkeyed == 0 || states[i] == RecordState::keyed; };

    size_t first_short = from;
    while (first_short < to && !(is_keyed(first_short) && texts[first_short].size() < packed_below)) ++first_short;
    uint64_t size_bits = UINT64_MAX;
    if (first_short < to) {
      size_bits = 0;
      for (size_t i = from; i < to; ++i) {
        if (!is_keyed(i)) continue;
        low[i] = load<uint64_t>(texts[i].end() - 16);
        high[i] = load<uint64_t>(texts[i].end() - 8);
        size_bits |= hashes[i] = texts[i].size();
      }
      if (packing.id_limit > 0) {
        pack_short<true>(from, to, packing, keys);
      } else {
        pack_short<false>(from, to, packing, keys);
      }
    }
    if (size_bits < packed_below && any_unkeyed == 0) continue;

    for (size_t i = from; i < to; ++i) {
      if (!is_keyed(i)) {
        lanes[i] = KeyBatch::kNoLane;
      } else if (texts[i].size() >= packed_below) {
        low[i] = std::bit_cast<uint64_t>(texts[i].data());
        high[i] = texts[i].size();
        hashes[i] = hasher(texts[i]);
        lanes[i] = KeyBatch::lane(hashes[i] & shard_mask, KeyKind::bytes);
      }
    }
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
  HWY_DYNAMIC_DISPATCH(pack_keys)(batch, packing, *this);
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
