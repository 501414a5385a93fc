#include "engine/pass.h"

#include <atomic>

#include "platform/fail.h"

namespace bigset {

void Checksums::add(Reader& reader) {
  const auto [file, value] = reader.checksum();
  std::atomic_ref(sums_[file]).fetch_add(value, std::memory_order_relaxed);
}

void Checksums::must_equal(const Checksums& other) const {
  for (size_t file = 0; file < sums_.size(); ++file) {
    if (sums_[file] != other.sums_[file]) fail("{} changed while it was being read", source_->file_name(file));
  }
}

Pass::Pass(Source& source, const PassOptions& options, Context& context)
    : options_(options),
      context_(context),
      scan_(source.scan(options.any_order)),
      stages_(options.stages + 1),
      next_position_(options.first_position) {
  for (Turn& stage : stages_) stage.start_at(options.first_block);
}

bool Pass::run(const std::function<void(const Visit&)>& visit, uint64_t blocks) {
  std::atomic<uint64_t> claimed = 0;
  std::atomic<bool> ended = false;
  Crew crew([this] {
    scan_->cancel();
    for (Turn& stage : stages_) stage.cancel();
  });
  const std::function<void(unsigned)> work = [&](unsigned worker) {
    const std::unique_ptr<Reader> reader = scan_->reader();
    bool alone = worker == 0;
    while (blocks == UINT64_MAX || claimed++ < blocks) {
      const std::optional<uint64_t> block = reader->next_block();
      if (!block) {
        ended = true;
        return;
      }
      if (*block < options_.first_block) continue;
      if (alone && *block >= context_.tuning.solo_blocks) {
        alone = false;
        for (unsigned other = 1; other < context_.threads; ++other) crew.start([&work, other] { work(other); });
      }
      visit_block(worker, *reader, *block, visit);
    }
  };
  crew.run_here([&] { work(0); });
  crew.join();
  if (ended && !options_.replay) scan_->finish();
  return ended;
}

void Pass::visit_block(unsigned worker, Reader& reader, uint64_t block,
                       const std::function<void(const Visit&)>& visit) {
  std::optional<uint64_t> block_position;
  for (bool last = false; !last;) {
    Batch& batch = reader.frame();
    last = batch.last_of_block;
    if (!options_.replay) reader.pick_keys(options_.form);

    stages_.back().wait(block);
    if (!options_.replay) reader.commit();
    const uint64_t position = next_position_;
    next_position_ += batch.size;
    if (last) stages_.back().pass();

    if (!block_position) {
      block_position = position;
      if (options_.checksums != nullptr) options_.checksums->add(reader);
    }
    visit({worker, reader, batch, block, position, *block_position, stages_.data()});
  }
}

}  // namespace bigset
