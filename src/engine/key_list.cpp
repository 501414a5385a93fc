#include "engine/key_list.h"

#include <atomic>

#include "engine/counting_scan.h"

namespace bigset {
namespace {

// The whole list is one block, so that only one reader at a time holds a long key.
class ListReader : public Reader {
 public:
  ListReader(std::vector<RowFile>& files, std::atomic<uint64_t>& claimed, Context& context)
      : files_(files),
        claimed_(claimed),
        context_(context),
        keys_(context.tuning.batch_records),
        states_(context.tuning.batch_records),
        batch_{0, keys_.data(), keys_.data(), states_.data()} {}

  std::optional<uint64_t> next_block() override { return claimed_++ > 0 ? std::nullopt : std::optional(0); }

  Batch& frame() override {
    batch_.size = 0;
    StoredRow row;
    while (!(reader_ && reader_->next(row))) {
      reader_.reset();
      batch_.last_of_block = files_.empty();
      if (files_.empty()) return batch_;
      reader_.emplace(std::move(files_.back()), context_.tuning.spill_buffer_bytes);
      files_.pop_back();
    }
    size_t bytes = 0;
    do {
      keys_[batch_.size++] = row.key;
      bytes += reader_->encoded().size();
    } while (batch_.size < keys_.size() && reader_->next_buffered(row));
    context_.advance(bytes);
    batch_.last_of_block = false;
    return batch_;
  }

  void pick_keys(KeyForm /*form*/) override {}
  void commit() override {}
  Checksum checksum() override { return {}; }

 private:
  std::vector<RowFile>& files_;
  std::atomic<uint64_t>& claimed_;
  Context& context_;
  std::optional<RowFileReader> reader_;
  Padded<std::string_view> keys_;
  Padded<RecordState> states_;
  Batch batch_;
};

}  // namespace

KeyList::KeyList(Engine& engine) : context_(engine.context) {
  for (unsigned worker = 0; worker < context_.threads; ++worker) {
    writers_.emplace_back(StreamWriter(engine.store, context_.tuning.spill_buffer_bytes, worker));
  }
}

size_t KeyList::finish() {
  size_t memory = context_.tuning.spill_buffer_bytes;
  for (RowFileWriter& writer : writers_) {
    files_.push_back(writer.finish());
    bytes_ += files_.back().stream.size();
    memory = std::max(memory, files_.back().read_memory());
  }
  return memory;
}

std::unique_ptr<Scan> KeyList::scan(bool /*any_order*/) {
  return std::make_unique<CountingScan>(
      [this](std::atomic<uint64_t>& claimed) { return std::make_unique<ListReader>(files_, claimed, context_); });
}

}  // namespace bigset
