#pragma once

#include <hwy/base.h>

#include <cstdint>

#include "engine/stored_row.h"
#include "platform/buffer.h"

namespace bigset {

/// Rows in memory, to be sorted into one run. Rows fill it from the front and their sort entries from the back.
class RunBuffer {
 public:
  explicit RunBuffer(size_t bytes);

  /// False if there is no room.
  bool add(const EncodedRow& row, uint64_t rank) {
    if (used_ + row.size() + kPadding + (count_ + 1) * sizeof(Entry) > bytes_) return false;
    row.copy_to(pages_.data() + used_);
    ++count_;
    *entries() = {used_, rank};
    used_ += row.size();
    return true;
  }

  [[nodiscard]] size_t count() const { return count_; }
  [[nodiscard]] size_t row_bytes() const { return used_; }
  void sort();
  /// The bytes of the row at `index` in sorted order. Asking in order is quick.
  std::string_view row(size_t index, StoredRow& decoded) const;
  void clear() { used_ = count_ = 0; }

 private:
  /// `hi` is the 8 bytes being sorted by, and `lo` the row's offset.
  using Entry = hwy::uint128_t;

  [[nodiscard]] Entry* entries() const { return reinterpret_cast<Entry*>(pages_.data() + bytes_) - count_; }
  [[nodiscard]] StoredRow row_of(const Entry& entry) const;

  size_t bytes_;
  Pages pages_;
  size_t used_ = 0;
  size_t count_ = 0;
};

}  // namespace bigset
