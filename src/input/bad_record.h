#pragma once

#include <cstdint>
#include <string>

#include "bigset/error.h"

namespace bigset {

/// A fault whose line number is known only once the blocks before it have been counted. `what()` is just the cause.
struct BadRecord : Error {
  BadRecord(const std::string& cause, uint64_t lines_into_block) : Error(cause), lines_into_block(lines_into_block) {}
  uint64_t lines_into_block;
};

}  // namespace bigset
