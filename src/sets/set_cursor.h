#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "input/set_format.h"
#include "platform/context.h"
#include "platform/file.h"

namespace bigset {

/// Goes forward through the keys of a saved set in a regular file, and reads only the blocks that it stops in.
class SetCursor {
 public:
  /// Starts at the first key. Reports the bytes of the file that it passes to `Context::advance`.
  SetCursor(const File& file, Context& context);
  static SetHeader read_header(const File& file);
  static size_t memory(uint64_t longest_key) { return SetBlockReader::memory(longest_key) + kMiB / 2; }

  [[nodiscard]] bool at_end() const { return at_end_; }
  /// Padded, and valid until the cursor moves.
  [[nodiscard]] std::string_view key() const { return keys_.key(); }
  void next() {
    if (!keys_.next()) enter_block(next_offset_);
  }
  /// Moves forward to the first key that is not below `key`, and returns whether it is `key`.
  bool seek(std::string_view key);

 private:
  struct Entry {
    std::string key;
    uint64_t offset;
  };
  struct IndexBlock {
    uint64_t offset = 0;
    std::vector<Entry> entries;
  };

  size_t read_block(SetBlockReader& reader, uint64_t offset) const;
  void enter_block(uint64_t offset);
  uint64_t block_for(std::string_view key);

  const File& file_;
  Context& context_;
  SetBlockReader keys_;
  SetBlockReader index_;
  uint64_t root_offset_ = 0;
  /// The block last used on each level, from the root down.
  std::vector<IndexBlock> path_;
  uint64_t offset_ = 0;
  uint64_t next_offset_ = 0;
  bool at_end_ = false;
};

}  // namespace bigset
