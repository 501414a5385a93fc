// A reduce worker is the local command, run on the records of one shard.
#include <fcntl.h>

#include <algorithm>

#include "cluster/block_writer.h"
#include "cluster/host.h"
#include "cluster/roles.h"
#include "cluster/shard_inputs.h"
#include "cluster/summary.h"

namespace bigset {
namespace {

void write_summary(const File& to, ShardSummary summary, const Report& report,
                   const std::vector<std::string>& columns) {
  std::vector<uint64_t> changes(columns.size());
  if (report.diff) {
    summary.only_a = report.diff->only_a;
    summary.only_b = report.diff->only_b;
    summary.changed = report.diff->changed;
    auto column = columns.begin();
    for (const auto& [name, keys] : report.diff->changed_columns) {
      column = std::find(column, columns.end(), name);
      changes.at(column++ - columns.begin()) = keys;
    }
  }
  write_block(to, {.kind = BlockKind::shard_summary},
              {bytes_of_value(summary), {reinterpret_cast<char*>(changes.data()), changes.size() * sizeof(uint64_t)}});
}

}  // namespace

void reduce_shard(const ClusterJob& job) {
  Manifest manifest;
  manifest.read("plan");
  const BlockFile blocks("blocks");
  const File summary = File::open("summary", O_WRONLY | O_CREAT | O_TRUNC);
  const bool ranks = job.command == ClusterJob::Command::top;
  std::optional<BlockWriter> best;
  std::vector<std::string> columns;
  StagedJob staged(job.job, manifest, [&](const InputOptions& options, const Usage& usage, Context& context) {
    if (ranks) best.emplace(summary, BlockHeader{.kind = BlockKind::weighted_rows}, 1, context);
    auto inputs = std::make_unique<ShardInputs>(options, usage, blocks, context);
    columns = inputs->compared_columns();
    return inputs;
  });
  staged.job.output.path.clear();
  if (ranks) staged.job.output.on_row = [&](const Row& row) { best->add({row.key, row.key, false, row.count}, {}); };
  const Report report = job.run(staged.job);
  if (ranks) best->flush();

  for (const BlockFile::Entry& entry : blocks.summaries()) {
    write_block(summary, entry.header, {read_summary(blocks, entry)});
  }
  write_summary(summary, {report.records, report.temp_bytes, report.peak_memory_bytes, report.written}, report,
                columns);
  add_to_counter("temp_bytes", report.temp_bytes);
  add_to_counter("written", report.written);
}

}  // namespace bigset
