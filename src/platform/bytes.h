// Numbers and short texts in raw memory.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace bigset {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kEachByte = 0x0101010101010101;

template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
char* store(char* to, T value) {
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

/// Copies between padded buffers, and may run into the padding: short texts then need no branch on their size.
inline char* copy_padded(char* to, std::string_view text) {
  if (text.size() <= 32) {
    std::memcpy(to, text.data(), 32);
  } else if (text.size() <= 96) {
    std::memcpy(to, text.data(), 96);
  } else {
    std::memcpy(to, text.data(), text.size());
  }
  return to + text.size();
}

constexpr size_t kMaxVarintBytes = 10;

/// Seven bits a byte, lowest first; the top bit says that more follow.
inline char* put_varint(char* to, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *to++ = static_cast<char>(value | 0x80);
  *to++ = static_cast<char>(value);
  return to;
}

inline uint64_t get_varint(const char*& from) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<uint8_t>(*from++);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80 || shift == 63) return value;
  }
}

/// Makes numbers near zero small, whatever their sign.
inline uint64_t zigzag(int64_t value) { return (static_cast<uint64_t>(value) << 1) ^ (value >> 63); }
inline int64_t unzigzag(uint64_t value) { return static_cast<int64_t>((value >> 1) ^ -(value & 1)); }

}  // namespace bigset
