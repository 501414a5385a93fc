// Keys of up to 15 bytes as one or two integers, from which they print back exactly.
//
// Packing starts from sixteen bytes, zeros and then the key, as a low and a high half. No packed key starts with 0.
// - Digits and ",-./:" become a word of nibbles, from 1 for ',' to 15 for ':': those of the low half in its low
//   nibbles, and those of the high half in its high ones. So its lowest nibble is 0.
// - Any other key of up to 7 bytes is a word too: the high half, with the size plus one in its first byte.
// - The rest are pairs: the low half with the size plus one in its first byte, and the high half. That is also
//   shifted by a byte and xored into the first word, which then tells most keys apart.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "platform/bytes.h"

namespace bigset {

enum class KeyKind : uint8_t {
  word,   ///< Decimals, IPv4, dates and very short keys: one integer.
  pair,   ///< Any other short key: two integers.
  bytes,  ///< Too long to pack: its address and size.
  id,     ///< A canonical decimal that a bitmap covers: its value.
};
constexpr unsigned kKeyKinds = 4;
constexpr uint64_t kMaxPackedBytes = 15;

constexpr uint64_t kEachByte = 0x0101010101010101;
constexpr uint64_t kLowNibbles = 0x0F * kEachByte;

/// A key as the tables hold it.
struct PackedKey {
  KeyKind kind;
  uint64_t low;
  uint64_t high;

  [[nodiscard]] bool is_numeric() const { return kind == KeyKind::word && (low & 0x0F) == 0; }
  /// Only for `KeyKind::bytes`.
  [[nodiscard]] std::string_view bytes() const { return {std::bit_cast<const char*>(low), high}; }

  using Scratch = std::array<char, 16>;
  /// The key's bytes, which may be at the end of `scratch`.
  std::string_view text(Scratch& scratch) const {
    if (kind == KeyKind::bytes) return bytes();
    size_t size = (low & 0xFF) - 1;
    uint64_t first = low ^ (high << 8);
    uint64_t second = kind == KeyKind::pair ? high : low;
    if (is_numeric()) {
      first = low & kLowNibbles;
      second = (low >> 4) & kLowNibbles;
      size = 16 - std::countr_zero(first) / 8 - std::countr_zero(second) / 8;
      first += (',' - 1) * kEachByte;
      second += (',' - 1) * kEachByte;
    }
    store(store(scratch.data(), first), second);
    return {scratch.data() + scratch.size() - size, size};
  }
};

}  // namespace bigset
