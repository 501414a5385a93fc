// Two snapshots of the same data mostly have the same keys in the same order. Walking both at once pairs those off
// by their bytes, with no table. Every key that only one side has is among the rest, which are then few to tally.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "engine/engine.h"
#include "engine/remainder.h"
#include "keys/source.h"

namespace bigset {

struct Pairing {
  /// Otherwise the walk was given up, usually soon.
  bool alike = false;
  /// Set if this can take the place of the two sources.
  std::unique_ptr<Remainder> remainder;
};

/// Gives `take` the keys of `a` and `b` that found no partner: padded, some at a time, on one thread at a time. Both
/// sources are files.
Pairing pair_off(Source& a, Source& b, KeyForm form, Engine& engine, size_t memory,
                 const std::function<void(std::span<const std::string_view>)>& take);

}  // namespace bigset
