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

// `Hasher::digest`, where vectors help.
HWY_INLINE uint64_t digest(const Hasher& hasher, std::string_view key) {
#if HWY_TARGET == HWY_SCALAR
  return hasher.digest(key);
#else
  if (key.size() >= hasher.summed_below()) return hasher.digest(key);
  // A window of this has ones for the bytes of a key, and zeros after.
  static constexpr auto kOnesThenZeros = [] {
    std::array<uint8_t, Hasher::kSummedBytes + 64> bytes{};
    std::fill_n(bytes.begin(), Hasher::kSummedBytes, 0xFF);
    return bytes;
  }();
  const Tag tag;
  const hn::Repartition<uint8_t, Tag> byte_tag;
  const hn::Repartition<uint32_t, Tag> half_tag;
  const uint8_t* ones = kOnesThenZeros.data() + Hasher::kSummedBytes - key.size();
  Words sum = all(0);
  for (size_t at = 0; at < key.size() || at % 64 != 0; at += hn::Lanes(byte_tag)) {
    const auto bytes =
        hn::LoadU(byte_tag, reinterpret_cast<const uint8_t*>(key.data() + at)) & hn::LoadU(byte_tag, ones + at);
    const auto halves = hn::BitCast(half_tag, bytes) + hn::LoadU(half_tag, hasher.addends() + at / 4);
    sum += hn::MulEven(halves, hn::BitCast(half_tag, hn::ShiftRight<32>(hn::BitCast(tag, halves))));
  }
  return hn::GetLane(hn::SumOfLanes(tag, sum));
#endif
}

// Rows are packed this many at a time, which stay in L1 between the loops.
constexpr size_t kStep = 128;

// The 16 bytes that end each key, and its size. Packing leaves the word to hash in `low`, and the kind in `size`.
struct Ends {
  alignas(64) std::array<uint64_t, kStep> low;
  alignas(64) std::array<uint64_t, kStep> high;
  alignas(64) std::array<uint64_t, kStep> size;
};

// It runs on to a whole vector. One long loop would wait on its own results, so there are several.
template <bool kIds>
HWY_INLINE void pack_short(Ends& ends, size_t from, size_t count, const Packing& packing, const KeyBatch& keys) {
  const Tag tag;
  uint64_t* HWY_RESTRICT low = keys.low.data() + from;
  uint64_t* HWY_RESTRICT high = keys.high.data() + from;
  uint64_t* HWY_RESTRICT hashes = keys.hashes.data() + from;
  const auto keys_at = [&](size_t i) HWY_ATTR {
    return ShortKeys::from(hn::Load(tag, &ends.size[i]), hn::Load(tag, &ends.low[i]), hn::Load(tag, &ends.high[i]));
  };
  const Words id_limit = all(packing.id_limit);
  for (size_t i = 0; kIds && i < count; i += hn::Lanes(tag)) hn::Store(keys_at(i).id(), tag, hashes + i);

  for (size_t i = 0; i < count; i += hn::Lanes(tag)) {
    const Words id = hn::Load(tag, hashes + i);
    const auto is_id = id < id_limit;
    Words kind = all(static_cast<uint64_t>(KeyKind::id));
    Words first = id;
    Words second = all(0);
    if (!kIds || !hn::AllTrue(tag, is_id)) {
      const ShortKeys key = keys_at(i);
      const auto is_numeric = key.all_in(',', ':');
      const auto is_tiny = key.size < all(8);
      const auto is_word = hn::Or(is_numeric, is_tiny);
      Words packed = hn::IfThenElse(is_tiny, key.high, key.low ^ hn::ShiftLeft<8>(key.high)) | (key.size + all(1));
      packed = hn::IfThenElse(is_numeric, key.word(), packed);
      const Words packed_kind = hn::IfThenZeroElse(is_word, all(static_cast<uint64_t>(KeyKind::pair)));
      first = kIds ? hn::IfThenElse(is_id, id, packed) : packed;
      kind = kIds ? hn::IfThenElse(is_id, kind, packed_kind) : packed_kind;
      second = hn::IfThenZeroElse(is_word, key.high);
    }
    hn::Store(first, tag, low + i);
    hn::Store(second, tag, high + i);
    hn::Store(kind, tag, &ends.size[i]);
    // A cache line of the bitmap has one shard.
    hn::Store(kIds ? hn::IfThenElse(is_id, hn::ShiftRight<9>(id), first) : first, tag, &ends.low[i]);
  }
}

HWY_INLINE void hash_and_deal(Ends& ends, size_t from, size_t count, const Packing& packing, const KeyBatch& keys) {
  const Tag tag;
  const uint64_t* HWY_RESTRICT high = keys.high.data() + from;
  uint64_t* HWY_RESTRICT hashes = keys.hashes.data() + from;
  uint8_t* HWY_RESTRICT lanes = keys.lanes.data() + from;
  const Hasher::Secrets secrets = packing.hasher.secrets();
  const Words shard_mask = all(packing.shards - 1);
  for (size_t i = 0; i < count; i += hn::Lanes(tag)) {
    const Words hash = hash_packed(secrets, hn::Load(tag, &ends.low[i]), hn::Load(tag, high + i));
    hn::Store(hash, tag, hashes + i);
    hn::Store(hn::ShiftLeft<2>(hash & shard_mask) | hn::Load(tag, &ends.size[i]), tag, &ends.size[i]);
  }
  const hn::Rebind<uint8_t, Tag> lane_tag;
  for (size_t i = 0; i < count; i += hn::Lanes(tag)) {
    hn::StoreU(hn::TruncateTo(lane_tag, hn::Load(tag, &ends.size[i])), lane_tag, lanes + i);
  }
}

// Returns the sizes, ored.
template <bool kAllKeyed>
HWY_INLINE uint64_t load_ends(const std::string_view* texts, const RecordState* states, size_t count, Ends& ends) {
  uint64_t size_bits = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) {
    if (!kAllKeyed && states[i] != RecordState::keyed) continue;
    const std::string_view text = texts[i];
    ends.low[i] = load<uint64_t>(text.end() - 16);
    ends.high[i] = load<uint64_t>(text.end() - 8);
    size_bits |= ends.size[i] = text.size();
  }
  return size_bits;
}

void pack_keys(const Batch& batch, const Packing& packing, KeyBatch& keys) {
  static_assert(kKeyKinds == 4 && static_cast<int>(KeyKind::word) == 0);
  const size_t packed_below = packing.pack ? kMaxPackedBytes + 1 : 0;
  Ends ends{};
  for (size_t from = 0; from < batch.size; from += kStep) {
    const size_t count = std::min(kStep, batch.size - from);
    const std::string_view* HWY_RESTRICT texts = batch.keys + from;
    const RecordState* HWY_RESTRICT states = batch.states + from;
    uint8_t any_unkeyed = 0;
    for (size_t i = 0; i < count; ++i) any_unkeyed |= static_cast<uint8_t>(states[i]);

    const auto pack_short_keys = [&]() HWY_ATTR {
      const uint64_t size_bits =
          any_unkeyed == 0 ? load_ends<true>(texts, states, count, ends) : load_ends<false>(texts, states, count, ends);
      if (packing.id_limit > 0) {
        pack_short<true>(ends, from, count, packing, keys);
      } else {
        pack_short<false>(ends, from, count, packing, keys);
      }
      return size_bits < packed_below;
    };
    // Returns whether every key was long.
    const auto describe_long_keys = [&]<bool kAllKeyed>() HWY_ATTR {
      uint64_t* HWY_RESTRICT low = keys.low.data() + from;
      uint64_t* HWY_RESTRICT high = keys.high.data() + from;
      bool all_long = true;
      for (size_t i = 0; i < count; ++i) {
        if (!kAllKeyed && states[i] != RecordState::keyed) {
          ends.size[i] = KeyBatch::kNoLane;
        } else if (const std::string_view text = texts[i]; text.size() >= packed_below) {
          low[i] = std::bit_cast<uint64_t>(text.data());
          high[i] = text.size();
          ends.low[i] = digest(packing.hasher, text);
          ends.size[i] = static_cast<uint64_t>(KeyKind::bytes);
        } else {
          all_long = false;
        }
      }
      return all_long;
    };
    // Packing short keys spoils the rows of long ones, so those come second, unless they seem to be all there is.
    const bool seems_long =
        any_unkeyed == 0 && texts[0].size() >= packed_below && texts[count - 1].size() >= packed_below;
    if (!(seems_long && describe_long_keys.operator()<true>()) && !(pack_short_keys() && any_unkeyed == 0)) {
      describe_long_keys.operator()<false>();
    }
    hash_and_deal(ends, from, count, packing, keys);
  }
}

void hash_packed_keys(const Packing& packing, KeyBatch& keys) {
  Ends ends{};
  for (size_t from = 0; from < keys.size; from += kStep) {
    const size_t count = std::min(kStep, keys.size - from);
    for (size_t i = 0; i < count; ++i) {
      const PackedKey key{static_cast<KeyKind>(keys.lanes[from + i]), keys.low[from + i], keys.high[from + i]};
      ends.low[i] = key.kind == KeyKind::bytes ? digest(packing.hasher, key.bytes()) : key.low;
      ends.size[i] = static_cast<uint64_t>(key.kind);
    }
    hash_and_deal(ends, from, count, packing, keys);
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
HWY_EXPORT(hash_packed_keys);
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

void KeyBatch::hash(const Packing& packing) { HWY_DYNAMIC_DISPATCH(hash_packed_keys)(packing, *this); }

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
