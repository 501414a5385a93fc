#include "engine/hot_keys.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/hot_keys.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bigset::HWY_NAMESPACE {

// Takes the rows whose word is in its slot out of their lanes, and returns their number. `records` may be null.
size_t absorb_known(const uint64_t* words, uint64_t* records, size_t slots, KeyBatch& keys) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<uint64_t, 8> tag;
  const hn::RebindToSigned<decltype(tag)> index_tag;
  const hn::Rebind<uint32_t, decltype(tag)> narrow_tag;
  const hn::Rebind<uint8_t, decltype(tag)> lane_tag;
  const uint64_t* low = keys.low.data();
  const uint64_t* hashes = keys.hashes.data();
  uint8_t* lanes = keys.lanes.data();
  constexpr size_t kStep = 256;
  alignas(64) std::array<uint64_t, kStep> hits;  // All ones, or 0.
  size_t absorbed = 0;
  for (size_t from = 0, rows = keys.size / hn::Lanes(tag) * hn::Lanes(tag); from < rows; from += kStep) {
    for (size_t row = from; row < std::min(from + kStep, rows); row += hn::Lanes(tag)) {
      const auto slot = hn::ShiftRight<32>(hn::Load(tag, hashes + row)) & hn::Set(tag, slots - 1);
      const auto lane = hn::PromoteTo(tag, hn::PromoteTo(narrow_tag, hn::LoadU(lane_tag, lanes + row)));
      const auto is_word = (lane & hn::Set(tag, kKeyKinds - 1)) == hn::Set(tag, static_cast<uint64_t>(KeyKind::word));
      const auto hit =
          hn::And(is_word, hn::GatherIndex(tag, words, hn::BitCast(index_tag, slot)) == hn::Load(tag, low + row));
      hn::StoreU(hn::TruncateTo(lane_tag, lane | hn::VecFromMask(tag, hit)), lane_tag, lanes + row);
      hn::Store(hn::VecFromMask(tag, hit), tag, &hits[row - from]);
      absorbed += hn::CountTrue(tag, hit);
    }
    for (size_t row = from; records != nullptr && row < std::min(from + kStep, rows); ++row) {
      records[hashes[row] >> 32 & (slots - 1)] -= hits[row - from];
    }
  }
  return absorbed;
}

}  // namespace bigset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bigset {

HWY_EXPORT(absorb_known);

void HotKeys::absorb(KeyBatch& keys, bool counts) {
  constexpr uint64_t kEarlyBatches = 48;
  constexpr uint64_t kLearnEvery = 32;
  if (++batches_ < kFirstBatch || words_.size() == 0) return;
  size_t absorbed = 0;
  if (batches_ % kLearnEvery == kFirstBatch || (useful_ && batches_ < kEarlyBatches)) {
    absorbed = learn(keys);
  } else if (useful_) {
    absorbed =
        HWY_DYNAMIC_DISPATCH(absorb_known)(words_.data(), counts ? records_.data() : nullptr, words_.size(), keys);
  }
  useful_ = absorbed > keys.size / 5;
}

size_t HotKeys::learn(KeyBatch& keys) {
  size_t absorbed = 0;
  for (size_t row = 0; row < keys.size; ++row) {
    if (keys.lanes[row] % kKeyKinds != static_cast<unsigned>(KeyKind::word)) continue;
    // No branches from here: whether a key is known cannot be predicted.
    const size_t slot = (keys.hashes[row] >> 32) & (words_.size() - 1);
    const uint64_t hit = words_[slot] == keys.low[row];
    const uint64_t is_free = (records_[slot] += hit) == 0;
    words_[slot] ^= (words_[slot] ^ keys.low[row]) & -is_free;
    keys.lanes[row] |= static_cast<uint8_t>(-hit);
    absorbed += hit;
  }
  return absorbed;
}

void HotKeys::flush(const std::function<void(uint64_t, uint64_t)>& take) {
  useful_ = false;
  if (std::exchange(batches_, 0) < kFirstBatch) return;
  for (size_t slot = 0; slot < words_.size(); ++slot) {
    if (records_[slot] > 0) take(words_[slot], records_[slot]);
    words_[slot] = records_[slot] = 0;
  }
}

}  // namespace bigset
#endif
