// A result on its way to the output, as sorted runs and spooled pipes hold it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "engine/stream.h"
#include "platform/bytes.h"
#include "platform/views.h"

namespace bigset {

/// Rows sort by `rank`, then by the bytes of `key` from `unsorted` on, then by `order`.
struct StoredRow {
  uint64_t rank = 0;
  std::string_view key;
  uint64_t unsorted = 0;
  uint64_t order = 0;
  std::string_view record;
  int64_t value = 0;

  [[nodiscard]] std::string_view sorted_bytes() const { return {key.data() + unsorted, key.size() - unsorted}; }

  friend bool operator<(const StoredRow& a, const StoredRow& b) {
    if (a.rank != b.rank) return a.rank < b.rank;
    const int sign = a.sorted_bytes().compare(b.sorted_bytes());
    return sign != 0 ? sign < 0 : a.order < b.order;
  }
};

/// A row as bytes: a head of varints, the record, and the key unless it is a part of the record.
class EncodedRow {
 public:
  static constexpr size_t kMaxHeadBytes = 7 * kMaxVarintBytes;

  explicit EncodedRow(const StoredRow& row) : record_(row.record), key_(row.key) {
    const bool inside = lies_inside(key_, record_);
    const size_t key_offset = inside ? key_.data() - record_.data() : record_.size();
    char* at = put_varint(head_.data(), record_.size());
    at = put_varint(at, key_offset);
    at = put_varint(at, key_.size());
    at = put_varint(at, row.unsorted);
    at = put_varint(at, row.rank);
    at = put_varint(at, row.order);
    head_size_ = put_varint(at, zigzag(row.value)) - head_.data();
    sorted_offset_ = head_size_ + key_offset + row.unsorted;
    sorted_size_ = key_.size() - row.unsorted;
    if (inside) key_ = {};
  }

  [[nodiscard]] size_t size() const { return head_size_ + record_.size() + key_.size(); }
  /// Where `StoredRow::sorted_bytes` is in it.
  [[nodiscard]] size_t sorted_offset() const { return sorted_offset_; }
  [[nodiscard]] size_t sorted_size() const { return sorted_size_; }

  void copy_to(char* to) const {
    to = copy_padded(to, {head_.data(), head_size_});
    key_.copy(to + record_.copy(to, record_.size()), key_.size());
  }

  void append_to(StreamWriter& writer) const {
    if (char* room = writer.room(size())) {
      copy_to(room);
      writer.advance_to(room + size());
      return;
    }
    writer.append({head_.data(), head_size_});
    writer.append(record_);
    writer.append(key_);
  }

 private:
  std::array<char, 96> head_;  // all that copy_padded may read
  size_t head_size_;
  size_t sorted_offset_;
  size_t sorted_size_;
  std::string_view record_;
  std::string_view key_;
};

/// Returns the size of the row at `from`, of which only the head is read.
inline size_t decode_row(const char* from, StoredRow& row) {
  const char* at = from;
  const uint64_t record_size = get_varint(at);
  const uint64_t key_offset = get_varint(at);
  const uint64_t key_size = get_varint(at);
  row.unsorted = get_varint(at);
  row.rank = get_varint(at);
  row.order = get_varint(at);
  row.value = unzigzag(get_varint(at));
  row.record = {at, record_size};
  row.key = {at + key_offset, key_size};
  return (at - from) + std::max(record_size, key_offset + key_size);
}

/// Rows in a stream.
struct RowFile {
  Stream stream;
  size_t longest = 0;

  /// What a reader needs, at the least.
  [[nodiscard]] size_t read_memory() const { return longest + EncodedRow::kMaxHeadBytes; }
};

class RowFileWriter {
 public:
  explicit RowFileWriter(StreamWriter writer) : writer_(std::move(writer)) {}

  void add(const StoredRow& row) {
    const EncodedRow encoded(row);
    encoded.append_to(writer_);
    longest_ = std::max(longest_, encoded.size());
  }
  void add_encoded(std::string_view row) {
    writer_.append(row);
    longest_ = std::max(longest_, row.size());
  }
  RowFile finish() { return {writer_.finish(), longest_}; }

 private:
  StreamWriter writer_;
  size_t longest_ = 0;
};

class RowFileReader {
 public:
  RowFileReader(RowFile file, size_t buffer_bytes)
      : reader_(std::move(file.stream), buffer_bytes, file.read_memory()) {}

  /// The next row if it needs no reading, which would end the life of the rows before it.
  bool next_buffered(StoredRow& row) {
    const std::string_view bytes = reader_.buffered();
    needed_ = EncodedRow::kMaxHeadBytes;
    if (bytes.empty() || (bytes.size() < needed_ && !reader_.all_buffered())) return false;
    needed_ = decode_row(bytes.begin(), row);
    if (needed_ > bytes.size()) return false;
    encoded_ = bytes.substr(0, needed_);
    reader_.skip_to(encoded_.end());
    return true;
  }

  bool next(StoredRow& row) {
    while (!next_buffered(row)) {
      if (reader_.all_buffered()) return false;
      reader_.fill(needed_);
    }
    return true;
  }

  /// The bytes of the row last given.
  [[nodiscard]] std::string_view encoded() const { return encoded_; }

 private:
  StreamReader reader_;
  size_t needed_ = 0;
  std::string_view encoded_;
};

}  // namespace bigset
