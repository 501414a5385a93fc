// The one question under every command: for each distinct key, where, how often, and in which inputs?
//
// Records pass, in input order, through the shard that owns their key. A shard keeps keys in tables until the memory
// is gone. After that the keys it has go on absorbing their records, and the records of other keys overflow to
// partitions, which are tallied one by one at the end. Most verdicts are known on the spot, so output streams; the
// rest wait in a backlog. If the overflow would outgrow the temp space, a shard gives up part of its range of hashes,
// and the inputs are read again for that part.
#pragma once

#include <cstddef>

#include "engine/engine.h"
#include "engine/plan.h"

namespace bigset {

/// How far a tally had got when it gave up: see `Plan::give_up_above`.
struct GaveUp {
  uint64_t records;
  uint64_t keys;
};

/// Carries out `plan` in `memory` bytes.
std::optional<GaveUp> tally(const Plan& plan, Engine& engine, size_t memory);

}  // namespace bigset
