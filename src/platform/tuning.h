// Every size and threshold that was chosen for speed, with its reason. None changes a result.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bigset {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;

/// Tests shrink these, and switch fast paths off, so that small inputs reach every boundary.
struct Tuning {
  /// A block is still in L2 while it is split, hashed and printed.
  size_t max_block_bytes = 256 * kKiB;
  /// Blocks of short records are made smaller, to hold about this many, so that their arrays stay in L2 too.
  size_t block_records = 4096;
  /// Twice `block_records`: a block that needs a second batch holds up the blocks behind it.
  size_t batch_records = 8192;
  /// Starting a thread costs more than reading this much.
  size_t bytes_per_thread = 256 * kKiB;
};

}  // namespace bigset
