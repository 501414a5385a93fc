#include "cluster/shard_inputs.h"

#include <algorithm>

namespace bigset {

ShardInputs::ShardInputs(const InputOptions& options, const Usage& usage, const BlockFile& blocks, Context& context)
    : Inputs(options, usage, context), all_(blocks, blocks.rows(), joins_contents(usage, *this), context) {
  for (uint32_t input = 0; input < size(); ++input) {
    const auto own = std::ranges::equal_range(blocks.rows(), input, {},
                                              [](const BlockFile::Entry& entry) { return entry.header.origin.input; });
    each_.emplace_back(blocks, std::span(own.begin(), own.end()), joins_contents(usage, *this), context);
  }
  const size_t index_bytes = (blocks.rows().size() + blocks.summaries().size()) * sizeof(BlockFile::Entry);
  context.set_aside(all_.scan_memory() + index_bytes, "reading the shuffled blocks");
}

}  // namespace bigset
