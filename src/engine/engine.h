#pragma once

#include <map>

#include "engine/hasher.h"
#include "engine/pass.h"
#include "engine/temp_store.h"
#include "platform/context.h"

namespace bigset {

/// What all the tallies and sorts of one job share. Made after the other layers have set aside their memory.
class Engine {
 public:
  /// A job that `sorts` keeps more of its scratch space in memory.
  Engine(Context& context, bool sorts);

  /// Remembers how a complete read of `source` summed up, and throws if an earlier one differed.
  void check_unchanged(const Source& source, const Checksums& checksums);

  Context& context;
  /// Seeded for each job, so that no input can be made to collide.
  const Hasher hasher;
  /// A power of two.
  const unsigned shards;
  /// What is left for tables, sorts and marks.
  size_t memory;
  TempStore store;

 private:
  std::map<const Source*, Checksums> first_reads_;
};

}  // namespace bigset
