#include "engine/record_list.h"

#include <algorithm>
#include <atomic>

#include "engine/counting_scan.h"
#include "platform/views.h"

namespace bigset {

class RecordList::ListReader final : public Reader {
 public:
  ListReader(const RecordList& list, std::atomic<uint64_t>& next) : list_(list), next_(next) {}

  std::optional<uint64_t> next_block() override {
    const uint64_t block = next_++;
    const size_t first = block * list_.batch_records_;
    if (first >= list_.count_) return std::nullopt;
    entries_ = {&list_.entries_[first], std::min(list_.batch_records_, list_.count_ - first)};
    return block;
  }

  Batch& frame() override {
    std::ranges::transform(entries_, records_.data(), &Entry::record);
    std::fill_n(states_.data(), entries_.size(), RecordState::keyed);
    return batch_ = {entries_.size(), records_.data(), keys_.data(), states_.data()};
  }

  void pick_keys(KeyForm form) override {
    for (size_t row = 0; row < entries_.size(); ++row) {
      if (states_[row] != RecordState::skipped) states_[row] = entries_[row].state;
      keys_[row] = form == list_.form_ ? entries_[row].key : KeyAndContents(entries_[row].key).key;
    }
  }

  void commit() override {}
  Checksum checksum() override { return {}; }

 private:
  const RecordList& list_;
  std::atomic<uint64_t>& next_;
  std::span<const Entry> entries_;
  Padded<std::string_view> records_{list_.batch_records_};
  Padded<std::string_view> keys_{list_.batch_records_};
  Padded<RecordState> states_{list_.batch_records_};
  Batch batch_;
};

RecordList::RecordList(KeyForm form, size_t memory, size_t batch_records)
    : form_(form), batch_records_(batch_records), texts_(memory), entries_(memory / sizeof(Entry)) {}

std::string_view RecordList::keep(std::string_view text) {
  char* at = texts_.data() + std::exchange(used_, used_ + text.size());
  return {at, text.copy(at, text.size())};
}

bool RecordList::add(const Batch& batch, std::span<const uint32_t> rows) {
  for (const uint32_t row : rows) {
    const std::string_view record = batch.records[row];
    const std::string_view key = batch.keys[row];
    if (memory() + record.size() + key.size() + sizeof(Entry) > texts_.size()) return false;
    const bool inside = lies_inside(key, record);
    const std::string_view kept = keep(record);
    entries_[count_++] = {kept, inside ? kept.substr(key.data() - record.data(), key.size()) : keep(key),
                          batch.states[row]};
  }
  return true;
}

std::unique_ptr<Scan> RecordList::scan(bool /*any_order*/) {
  return std::make_unique<CountingScan>(
      [this](std::atomic<uint64_t>& claimed) { return std::make_unique<ListReader>(*this, claimed); });
}

}  // namespace bigset
