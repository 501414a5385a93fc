#pragma once

#include <hwy/base.h>

#include <cstdint>
#include <span>

#include "engine/stored_row.h"
#include "platform/buffer.h"

namespace bigset {

/// Rows in memory, to be sorted into one run. Rows fill it from the front and their sort entries from the back.
class RunBuffer {
 public:
  /// Less than 4 GiB.
  explicit RunBuffer(size_t bytes);

  /// False if there is no room.
  bool add(const StoredRow& row) {
    const size_t offset = used_ + sizeof(KeyPlace);
    if (offset + most_encoded_bytes(row) + kPadding + (count_ + 1) * sizeof(Entry) > bytes_) return false;
    char* const begin = pages_.data();
    char* text = encode_row_head(begin + offset, row);
    store(begin + used_, KeyPlace{static_cast<uint32_t>(text - begin + key_offset_of(row) + row.unsorted),
                                  static_cast<uint32_t>(row.sorted_bytes().size())});
    used_ = encode_row_text(text, row) - begin;
    ++count_;
    *entries() = {offset, row.rank};
    return true;
  }

  [[nodiscard]] size_t count() const { return count_; }
  [[nodiscard]] size_t row_bytes() const { return used_ - count_ * sizeof(KeyPlace); }
  void sort();
  /// The bytes of the row at `index` in sorted order. Asking in order is quick.
  std::string_view row(size_t index, StoredRow& decoded) const;
  void clear() { used_ = count_ = 0; }

 private:
  /// `hi` is the 8 bytes being sorted by, and `lo` the row's offset.
  using Entry = hwy::uint128_t;
  /// Before each row: where the bytes that it sorts by are, which spares decoding it for each digit.
  struct KeyPlace {
    uint32_t offset;
    uint32_t size;
  };

  [[nodiscard]] Entry* entries() const { return reinterpret_cast<Entry*>(pages_.data() + bytes_) - count_; }
  [[nodiscard]] StoredRow row_of(const Entry& entry) const;
  [[nodiscard]] std::string_view sorted_bytes_of(const Entry& entry) const;
  [[nodiscard]] size_t shared_bytes(std::span<const Entry> ties, size_t from) const;

  size_t bytes_;
  Pages pages_;
  size_t used_ = 0;
  size_t count_ = 0;
};

}  // namespace bigset
