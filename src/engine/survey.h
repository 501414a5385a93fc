#pragma once

#include <cstdint>

#include "engine/engine.h"
#include "keys/source.h"

namespace bigset {

/// What the start of a file suggests of the whole. It decides a way of working, never which keys are looked at.
struct Survey {
  /// Reads the first batch. With `counts_keys`, reads on until `keys` can be estimated: a small part of a file.
  Survey(Source& source, bool counts_keys, const Engine& engine);

  uint64_t records = 0;
  size_t record_bytes = 0;  ///< The mean.
  size_t key_bytes = 0;
  bool mostly_ids = false;
  uint64_t highest_id = 0;
  /// How many there are to draw from, if all are equally likely; so too low where some are frequent.
  uint64_t keys = 0;
};

}  // namespace bigset
