#pragma once

#include <zstd.h>

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/set_format.h"
#include "output/output_file.h"
#include "platform/parallel.h"

namespace bigset {

/// Writes a saved set from keys in byte order. While the caller fills blocks, another thread compresses earlier ones.
class SetWriter {
 public:
  /// The caller commits `file` after `finish`.
  SetWriter(OutputFile& file, const SetHeader& header, bool threaded);
  static size_t memory(uint64_t longest_key);

  /// `key` is padded, and follows the last one.
  void add(std::string_view key);
  /// Returns the number of keys.
  uint64_t finish();

 private:
  /// Blocks of keys that are not yet compressed.
  struct Blocks {
    explicit Blocks(uint64_t longest_key);

    struct Columns {
      std::string_view text;
      std::string_view numbers;
      std::string first_key;  ///< As much as an index holds.
    };
    Buffer text;
    Buffer numbers;
    std::vector<Columns> ended;
  };
  /// The unfinished block of one level of the index.
  struct Index {
    std::string bytes;
    std::string first_key;
    std::string last_key;
    uint64_t entries = 0;
    uint64_t last_child = 0;
  };

  void end_block();
  void hand_over();
  void write_blocks(const Blocks& blocks);
  void write_index(uint32_t level);
  /// Each part is compressed on its own, and so gets a code that suits it.
  void write_block(uint32_t level, std::initializer_list<std::string_view> parts, std::string_view first_key);
  void append_block(SetBlockHead head, std::string_view stored);

  OutputFile& file_;
  bool threaded_;

  Blocks filling_;
  // The unfinished block.
  char* text_start_ = filling_.text.data();
  char* text_ = text_start_;
  char* numbers_start_ = filling_.numbers.data();
  char* numbers_ = numbers_start_;
  size_t block_keys_ = 0;
  std::string first_key_;
  Buffer last_key_;
  size_t last_size_ = 0;
  size_t tail_ = 0;
  uint64_t keys_ = 0;

  // The other thread's, between two calls of `hand_over`.
  Blocks full_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  Buffer stored_;
  std::string unwritten_;
  uint64_t offset_ = SetHeader::kBytes;
  std::deque<Index> indexes_;
  Crew compressor_;
};

/// Throws if `path` would be compressed as an output.
void check_set_path(const std::string& path);

}  // namespace bigset
