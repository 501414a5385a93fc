// What the engines shuffle. One build of the program writes and reads a job's blocks, so they need no version.
#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <vector>

#include "platform/file.h"

namespace bigset {

/// Blocks in this order have their rows in the order of a local run.
struct Origin {
  uint32_t input = 0;
  uint32_t file = 0;
  uint64_t split = 0;
  uint64_t sequence = 0;

  auto operator<=>(const Origin&) const = default;
};

enum class BlockKind : uint16_t { rows, weighted_rows, split_summary, shard_summary };

struct BlockHeader {
  uint32_t shard = 0;  ///< The JVM reads this and the next member.
  uint32_t size = 0;   ///< With the header.
  Origin origin;
  uint32_t plain_size = 0;  ///< Of the body. It is compressed if it takes less room than this.
  uint16_t rows = 0;
  BlockKind kind = BlockKind::rows;
  uint64_t checksum = 0;

  [[nodiscard]] size_t body_size() const { return size - sizeof(BlockHeader); }
  [[nodiscard]] bool has_rows() const { return kind == BlockKind::rows || kind == BlockKind::weighted_rows; }
};
static_assert(std::has_unique_object_representations_v<BlockHeader>);

/// Fills in the size and the checksum, and `plain_size` if it is 0.
void write_block(const File& to, BlockHeader header, std::initializer_list<std::string_view> body);

[[noreturn]] void fail_damaged_block(uint64_t offset);

template <class T>
std::string_view bytes_of_value(const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Blocks that were appended to a file in any order.
class BlockFile {
 public:
  struct Entry {
    BlockHeader header;
    uint64_t offset;
  };

  explicit BlockFile(const std::string& path);

  /// In order of origin.
  [[nodiscard]] const std::vector<Entry>& rows() const { return rows_; }
  [[nodiscard]] const std::vector<Entry>& summaries() const { return summaries_; }
  /// Reads the body as it is stored. Throws if it is damaged. Thread-safe.
  std::string_view read(const Entry& entry, char* into) const;

 private:
  File file_;
  std::vector<Entry> rows_;
  std::vector<Entry> summaries_;
};

}  // namespace bigset
