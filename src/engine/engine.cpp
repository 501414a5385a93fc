#include "engine/engine.h"

#include <algorithm>
#include <bit>
#include <random>

#include "engine/hot_keys.h"
#include "engine/key_batch.h"

namespace bigset {
namespace {

uint64_t random_seed() {
  std::random_device device("/dev/urandom");
  return uint64_t{device()} << 32 | device();
}

// A batch's packed keys, lists and verdicts, the lists of its shards, the buffers of the logs that a thread writes, and
// its hot keys.
size_t thread_bytes(const Tuning& tuning) {
  return 56 * tuning.batch_records + 2 * tuning.spill_buffer_bytes + HotKeys::memory(tuning);
}

// Takes it out of `memory`. At the smallest limits, two of the longest keys need nearly all of that.
size_t take_resident_spill(size_t& memory, bool sorts, const Context& context) {
  const size_t beside_long_keys = memory - std::min(memory, 2 * context.record_limit + kMiB);
  const size_t bytes =
      std::min({memory / (sorts ? 4 : 16), beside_long_keys / 2, context.tuning.max_resident_spill_bytes});
  memory -= bytes;
  return bytes;
}

}  // namespace

Engine::Engine(Context& context, bool sorts)
    : context(context),
      hasher(random_seed(), context.tuning.hash_mask),
      // With two shards for each other thread, a thread seldom finds its next one taken.
      shards(std::min(std::bit_ceil(2 * context.threads - 2), kMaxShards)),
      memory(context.spare_memory() - context.threads * thread_bytes(context.tuning)),
      store(context, take_resident_spill(memory, sorts, context)) {}

void Engine::check_unchanged(const Source& source, const Checksums& checksums) {
  first_reads_.try_emplace(&source, checksums).first->second.must_equal(checksums);
}

}  // namespace bigset
