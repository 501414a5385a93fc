// A record in a block: a head of varints, the record, and the key unless it is a part of the record.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "platform/bytes.h"
#include "platform/views.h"

namespace bigset {

/// Where only the key matters, it is the record too.
struct BlockRow {
  static constexpr size_t kMaxHeadBytes = 4 * kMaxVarintBytes;

  std::string_view record;
  std::string_view key;
  bool keyless = false;
  int64_t weight = 1;

  /// What follows the record.
  [[nodiscard]] std::string_view tail() const { return lies_inside(key, record) ? key.substr(0, 0) : key; }

  char* put_head(char* to, bool weighted) const {
    const bool is_own_key = key.data() == record.data() && key.size() == record.size() && !keyless;
    to = put_varint(to, record.size() << 1 | uint64_t{is_own_key});
    if (!is_own_key) {
      to = put_varint(to, key.size() << 1 | uint64_t{keyless});
      to = put_varint(to, lies_inside(key, record) ? key.data() - record.data() : record.size());
    }
    return weighted ? put_varint(to, zigzag(weight)) : to;
  }

  /// None if it would run past `end`, which is in padded memory.
  static std::optional<BlockRow> take(const char*& from, const char* end, bool weighted) {
    const uint64_t record_tag = get_varint(from);
    const bool is_own_key = (record_tag & 1) != 0;
    const uint64_t key_tag = is_own_key ? record_tag - 1 : get_varint(from);
    const uint64_t key_offset = is_own_key ? 0 : get_varint(from);
    const int64_t weight = weighted ? unzigzag(get_varint(from)) : 1;
    const auto room = static_cast<uint64_t>(end - from);
    if (from > end || record_tag >> 1 > room || key_offset > room || key_tag >> 1 > room - key_offset) return {};
    const BlockRow row{{from, record_tag >> 1}, {from + key_offset, key_tag >> 1}, (key_tag & 1) != 0, weight};
    from = std::max(row.record.end(), row.key.end());
    return row;
  }
};

}  // namespace bigset
