#pragma once

#include <zstd.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "cluster/block.h"
#include "cluster/block_row.h"
#include "platform/buffer.h"
#include "platform/context.h"

namespace bigset {

/// Deals rows into compressed blocks by shard, keeping their order. Not thread-safe.
class BlockWriter {
 public:
  /// Blocks get the kind and origin of `first`, with sequence numbers that rise from there. Sets aside its memory.
  BlockWriter(const File& to, const BlockHeader& first, uint32_t shards, Context& context);

  /// Rows with equal `route`s meet in one shard, whichever worker adds them.
  void add(const BlockRow& row, std::string_view route);
  void flush();

  [[nodiscard]] uint64_t rows() const { return rows_; }
  [[nodiscard]] uint64_t bytes() const { return bytes_; }

 private:
  struct Filling {
    uint32_t size = 0;
    uint16_t rows = 0;
  };

  void flush(uint32_t shard);
  void write(uint32_t shard, Filling filling, std::initializer_list<std::string_view> body);

  const File& to_;
  BlockHeader next_;
  size_t block_bytes_;
  size_t block_rows_;
  std::vector<Filling> fillings_;
  Buffer blocks_;
  Buffer compressed_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor_;
  uint64_t rows_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace bigset
