#include "engine/survey.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/packing.h"

namespace bigset {
namespace {

void describe(const Batch& batch, uint64_t source_bytes, Survey& survey) {
  size_t bytes = batch.size;
  size_t ids = 0;
  for (size_t row = 0; row < batch.size; ++row) {
    bytes += batch.records[row].size();
    if (batch.states[row] != RecordState::keyed) continue;
    survey.key_bytes += batch.keys[row].size();
    if (const uint64_t id = id_of(batch.keys[row]); id != UINT64_MAX) {
      ++ids;
      survey.highest_id = std::max(survey.highest_id, id);
    }
  }
  survey.records = source_bytes / bytes * batch.size + source_bytes % bytes * batch.size / bytes;
  survey.record_bytes = bytes / batch.size;
  survey.key_bytes /= batch.size;
  survey.mostly_ids = 2 * ids > batch.size;
}

}  // namespace

Survey::Survey(Source& source, bool counts_keys, const Engine& engine) {
  const std::unique_ptr<Scan> scan = source.scan(false);
  const std::unique_ptr<Reader> reader = scan->reader();
  std::vector<uint64_t> hashes;
  size_t seen = 0;
  size_t wanted = 1;
  constexpr uint64_t kMostShare = 64;
  for (bool block_ended = true; seen < wanted && (!block_ended || reader->next_block());) {
    const Batch& batch = reader->frame();
    reader->pick_keys(KeyForm::key);
    block_ended = batch.last_of_block;
    if (batch.size == 0) break;
    if (seen == 0) describe(batch, source.size().value_or(0), *this);
    if (!counts_keys) return;
    // If there are as many keys as records, this many hold about three hundred repeats: the birthday problem.
    wanted = std::min({static_cast<size_t>(24 * std::sqrt(records)), records / kMostShare, engine.memory / 64});
    seen += batch.size;
    for (size_t row = 0; row < batch.size; ++row) {
      if (batch.states[row] == RecordState::keyed)
        hashes.push_back(XXH3_64bits(batch.keys[row].data(), batch.keys[row].size()));
    }
  }
  if (hashes.empty()) return;
  hwy::Sorter()(hashes.data(), hashes.size(), hwy::SortAscending());
  const size_t repeats = std::ranges::unique(hashes).size();
  keys = repeats == 0 ? records : hashes.size() * hashes.size() / (2 * repeats);
}

}  // namespace bigset
