// What each task says of itself. It travels in blocks too, and so counts once however often the task was tried.
#pragma once

#include <cstdint>
#include <string>

#include "cluster/block.h"
#include "keys/catalog.h"
#include "platform/bytes.h"

namespace bigset {

struct SplitSummary {
  uint64_t bytes = 0;
  uint64_t rows_sent = 0;
  uint64_t temp_bytes = 0;
  uint64_t peak_memory = 0;
  FileCounts counts;  ///< Lines count from the split's start.
  uint64_t lines = 0;
  uint64_t fields_seen = 0;
  double total_weight = 0;
};

/// For `diff`, it is followed by a count of changed keys for each of `Inputs::compared_columns`.
struct ShardSummary {
  uint64_t rows_received = 0;
  uint64_t temp_bytes = 0;
  uint64_t peak_memory = 0;
  uint64_t written = 0;
  uint64_t only_a = 0;
  uint64_t only_b = 0;
  uint64_t changed = 0;
};

inline std::string read_summary(const BlockFile& file, const BlockFile::Entry& entry) {
  std::string body(entry.header.body_size(), '\0');
  file.read(entry, body.data());
  return body;
}

}  // namespace bigset
