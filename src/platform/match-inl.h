// For vector kernels: included once for each Highway target, after hwy/foreach_target.h.
#if defined(BIGSET_MATCH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BIGSET_MATCH_INL_H
#undef BIGSET_MATCH_INL_H
#else
#define BIGSET_MATCH_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace bigset::HWY_NAMESPACE {

/// Bit i is set if text[i] is `byte`, for 64 bytes.
HWY_INLINE uint64_t match64(const char* text, char byte) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<uint8_t, 64> tag;
  const auto wanted = hn::Set(tag, static_cast<uint8_t>(byte));
  uint64_t mask = 0;
  for (size_t at = 0; at < 64; at += hn::Lanes(tag)) {
    uint64_t bits = 0;
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(text + at));
    hn::StoreMaskBits(tag, hn::Eq(bytes, wanted), reinterpret_cast<uint8_t*>(&bits));
    mask |= bits << at;
  }
  return mask;
}

/// Bit i is set if an odd number of bits 0 to i are.
HWY_INLINE uint64_t running_parity(uint64_t bits) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::Full128<uint64_t> tag;
  return hn::GetLane(hn::CLMulLower(hn::Set(tag, bits), hn::Set(tag, UINT64_MAX)));
#else
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
#endif
}

}  // namespace bigset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
