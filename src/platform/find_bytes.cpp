#include "platform/find_bytes.h"

#include <algorithm>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "platform/find_bytes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "platform/match-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bigset::HWY_NAMESPACE {

// Writes kCount offsets whether or not the mask has that many bits: cheaper than a loop whose end is mispredicted.
template <int kCount>
HWY_INLINE void write_offsets(uint64_t& mask, uint32_t base, uint32_t* out) {
  for (int i = 0; i < kCount; ++i) {
    out[i] = base + std::countr_zero(mask);
    mask &= mask - 1;
  }
}

// For masks with many bits: a vector of offsets at a time.
HWY_INLINE void compress_offsets(uint64_t mask, uint32_t base, uint32_t* out, const uint32_t* end) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<uint32_t, 16> tag;
  auto offsets = hn::Iota(tag, 0) + hn::Set(tag, base);
  for (size_t at = 0; at < 64 && out < end; at += hn::Lanes(tag)) {
    const uint64_t bits = (mask >> at) & ((uint64_t{1} << hn::Lanes(tag)) - 1);
    hn::StoreU(hn::Compress(offsets, hn::LoadMaskBits(tag, reinterpret_cast<const uint8_t*>(&bits))), tag, out);
    out += std::popcount(bits);
    offsets += hn::Set(tag, hn::Lanes(tag));
  }
}

// kUsual is how many offsets a mask is likely to hold at most, or 0 for many.
template <int kUsual>
HWY_INLINE size_t find_from(std::string_view text, size_t at, char byte, uint32_t* offsets, size_t found,
                            size_t limit) {
  for (; at < text.size() && found < limit; at += 64) {
    uint64_t mask = match64(text.data() + at, byte);
    if (text.size() - at < 64) mask &= (uint64_t{1} << (text.size() - at)) - 1;
    uint32_t* out = offsets + found;
    found += std::popcount(mask);
    if constexpr (kUsual == 0) {
      compress_offsets(mask, at, out, offsets + limit);
    } else {
      write_offsets<kUsual>(mask, at, out);
      for (out += kUsual; mask != 0 && out < offsets + limit; out += 4) write_offsets<4>(mask, at, out);
    }
  }
  return std::min(found, limit);
}

size_t find_bytes(std::string_view text, char byte, uint32_t* offsets, size_t limit) {
  // The first 16 masks show how many offsets a mask usually holds.
  constexpr size_t kLead = 16 * 64;
  const size_t found = find_from<0>(text.substr(0, kLead), 0, byte, offsets, 0, limit);
  if (found <= 8) return find_from<1>(text, kLead, byte, offsets, found, limit);
  if (found <= 20) return find_from<2>(text, kLead, byte, offsets, found, limit);
  if (found <= 44) return find_from<4>(text, kLead, byte, offsets, found, limit);
  return find_from<0>(text, kLead, byte, offsets, found, limit);
}

}  // namespace bigset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bigset {

HWY_EXPORT(find_bytes);

size_t find_bytes(std::string_view text, char byte, uint32_t* offsets, size_t limit) {
  return HWY_DYNAMIC_DISPATCH(find_bytes)(text, byte, offsets, limit);
}

}  // namespace bigset
#endif
