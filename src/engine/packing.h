// Keys of up to 15 bytes as one or two integers, from which they print back exactly.
// The functions have no branches and no tables, so that a loop over them compiles to vector instructions.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "platform/bytes.h"

namespace bigset {

enum class KeyKind : uint8_t {
  word,   ///< Digits and ",-./:" only, such as decimals, IPv4 and dates: four bits each, in one integer.
  pair,   ///< Any other short key: two integers.
  bytes,  ///< Too long to pack: its address and size.
  id,     ///< A canonical decimal that a bitmap covers: its value.
};
constexpr unsigned kKeyKinds = 4;
constexpr uint64_t kMaxPackedBytes = 15;

/// A short key in the last bytes of sixteen, after zeros.
class ShortKey {
 public:
  /// `low` and `high` are the 16 bytes that end where the key ends.
  ShortKey(uint64_t low, uint64_t high, uint64_t size)
      : size_(size),
        low_mask_(top_bytes(std::min<uint64_t>(size, 16) - std::min<uint64_t>(size, 8))),
        high_mask_(top_bytes(std::min<uint64_t>(size, 8))),
        low_(low & low_mask_),
        high_(high & high_mask_) {}

  /// Never 0, which marks an empty slot.
  [[nodiscard]] uint64_t pair_low() const { return low_ | (size_ + 1); }
  [[nodiscard]] uint64_t pair_high() const { return high_; }

  [[nodiscard]] bool is_word() const { return (size_ != 0) & (strays(',', ':') == 0); }
  [[nodiscard]] uint64_t word() const { return nibbles(low_, low_mask_) | nibbles(high_, high_mask_) << 4; }

  /// The value of a decimal of up to ten digits with no leading zero; else UINT64_MAX.
  [[nodiscard]] uint64_t id() const {
    const uint64_t low = low_ & kLowNibbles;
    const uint64_t high = high_ & kLowNibbles;
    const uint64_t first = size_ > 8 ? low & ~(low_mask_ << 8) : high & ~(high_mask_ << 8);
    const bool canonical = (size_ - 1 < 10) & (strays('0', '9') == 0) & ((first != 0) | (size_ == 1));
    uint64_t value = (high * 10 + (high >> 8)) & 0x00FF00FF00FF00FF;
    value = (value * 100 + (value >> 16)) & 0x0000FFFF0000FFFF;
    value = (value * 10000 + (value >> 32)) & 0xFFFFFFFF;
    value += (((low >> 48) & 0xFF) * 10 + (low >> 56)) * 100'000'000;
    return canonical ? value : UINT64_MAX;
  }

  static constexpr uint64_t kOnes = 0x0101010101010101;
  static constexpr uint64_t kLowNibbles = 0x0F * kOnes;

 private:
  static uint64_t top_bytes(uint64_t count) { return ~(UINT64_MAX >> (4 * count) >> (4 * count)); }
  // ',' becomes 1 and ':' 15; 0 is no character.
  static uint64_t nibbles(uint64_t bytes, uint64_t mask) { return (bytes + 5 * kOnes) & kLowNibbles & mask; }

  // Not 0 if a byte of the key is outside [first, last].
  [[nodiscard]] uint64_t strays(uint64_t first, uint64_t last) const {
    const auto outside = [=](uint64_t bytes) {
      const uint64_t seven_bits = bytes & (0x7F * kOnes);
      return (bytes | ~(seven_bits + (0x80 - first) * kOnes) | (seven_bits + (0x7F - last) * kOnes)) & (0x80 * kOnes);
    };
    return (outside(low_) & low_mask_) | (outside(high_) & high_mask_);
  }

  uint64_t size_;
  uint64_t low_mask_;
  uint64_t high_mask_;
  uint64_t low_;
  uint64_t high_;
};

/// A key as the tables hold it.
struct PackedKey {
  KeyKind kind;
  uint64_t low;
  uint64_t high;

  /// Only for `KeyKind::bytes`.
  [[nodiscard]] std::string_view bytes() const { return {std::bit_cast<const char*>(low), high}; }

  using Scratch = std::array<char, 16>;
  /// The key's bytes, which may be at the end of `scratch`.
  std::string_view text(Scratch& scratch) const {
    if (kind == KeyKind::bytes) return bytes();
    size_t size = (low & 0xFF) - 1;
    uint64_t first = low;
    uint64_t second = high;
    if (kind == KeyKind::word) {
      first = low & ShortKey::kLowNibbles;
      second = (low >> 4) & ShortKey::kLowNibbles;
      size = 16 - std::countr_zero(first) / 8 - std::countr_zero(second) / 8;
      first += (',' - 1) * ShortKey::kOnes;
      second += (',' - 1) * ShortKey::kOnes;
    }
    store(store(scratch.data(), first), second);
    return {scratch.data() + scratch.size() - size, size};
  }
};

}  // namespace bigset
