#include "output/results.h"

#include <algorithm>

namespace bigset {
namespace {

// Turns a count into a rank, highest first, and back.
uint64_t flip(uint64_t count) { return count ^ INT64_MAX; }

// Numbers without their leading zeros sort by length, and then as text.
void rank_as_number(StoredRow& row) {
  constexpr uint64_t kText = UINT32_MAX;
  const bool is_number =
      !row.key.empty() && std::ranges::all_of(row.key, [](char byte) { return byte >= '0' && byte <= '9'; });
  if (!is_number) {
    row.rank = kText;
    return;
  }
  row.unsorted = std::min(row.key.find_first_not_of('0'), row.key.size());
  row.rank = row.key.size() - row.unsorted;
  // Spellings of one value are in byte order: 0, 00, 007, 07, 7.
  constexpr uint64_t kMostZeros = 0xFFFF;
  const uint64_t zeros = std::min(row.unsorted, kMostZeros);
  row.order |= (row.rank == 0 ? zeros : kMostZeros - zeros) << 48;
}

}  // namespace

void Results::start_sorting(size_t memory, uint64_t limit) {
  sorter_.emplace(engine_.context, engine_.store, memory, limit);
}

Sink::Needs Results::needs() const {
  const bool records = printer_.layout().shows == RowLayout::Shows::records;
  return {records, !records || order_ != Order::input || printer_.layout().json || printer_.calls_back(), KeyForm::key,
          order_ == Order::input};
}

void Results::take(const Selection& selection) {
  const Batch& batch = selection.batch;
  const Needs needed = needs();
  const auto row_at = [&](uint32_t index) {
    const bool has_key = needed.keys && batch.states[index] == RecordState::keyed;
    return Row{selection.op, has_key ? batch.keys[index] : std::string_view(),
               needed.records ? batch.records[index] : std::string_view()};
  };
  if (order_ != Order::input) {
    for (const uint32_t index : selection.rows) {
      add(selection.worker, row_at(index), batch.states[index] != RecordState::keyed, 0, selection.position(index));
    }
    return;
  }
  Printer::Page page(printer_, selection.worker, selection.wait_turn);
  if (selection.op == 0 && printer_.prints_lines()) {
    page.add_lines(needed.records ? batch.records : batch.keys, selection.rows);
  } else {
    for (const uint32_t index : selection.rows) page.add(row_at(index));
  }
  page.finish();
}

void Results::add(unsigned worker, const Row& row, bool keyless, uint64_t anchor, uint64_t position) {
  StoredRow stored{.key = row.key, .order = position, .record = row.record, .value = row.op != 0 ? row.op : row.count};
  if (order_ == Order::input) {
    stored.rank = anchor;
    stored.unsorted = row.key.size();
  } else if (keyless) {
    stored.rank = UINT64_MAX;
  } else if (order_ == Order::numeric) {
    rank_as_number(stored);
  }
  sorter_->add(worker, stored);
}

void Results::add_ranked(unsigned worker, std::string_view key, int64_t count) {
  sorter_->add(worker, {.rank = flip(count), .key = key, .value = count});
}

int64_t Results::least_count(unsigned worker) const { return static_cast<int64_t>(flip(sorter_->last_rank(worker))); }

void Results::finish(double total) {
  if (!sorter_) return;
  const std::function<void()> no_wait = [] {};
  Printer::Page page(printer_, 0, no_wait);
  const bool counts = printer_.layout().shows == RowLayout::Shows::counts;
  const double share_of_one = total != 0 ? 1 / total : 0;
  sorter_->merge(engine_.memory, [&](const StoredRow& row) {
    const int64_t count = counts ? row.value : 0;
    page.add({counts ? '\0' : static_cast<char>(row.value), row.key, row.record, count,
              static_cast<double>(count) * share_of_one});
  });
  page.finish();
}

}  // namespace bigset
