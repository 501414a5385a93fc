#include "engine/planner.h"

#include <algorithm>
#include <mutex>
#include <queue>

#include "engine/hash_counters.h"
#include "engine/id_bitmap.h"
#include "engine/tally.h"

namespace bigset {
namespace {

// A pipe is taken to be large: larger than what is sure to fit in memory.
uint64_t likely_bytes(const Source& source, const Engine& engine) { return source.size().value_or(engine.memory); }

struct Peek {
  size_t records = 0;
  size_t bytes = 0;
  size_t ids = 0;
  uint64_t highest_id = 0;

  [[nodiscard]] uint64_t records_in(const Source& source) const {
    return source.size().value_or(0) / std::max<size_t>(bytes, 1) * records + records;
  }
};

// The shape of the first batch of a file. It decides a way of working, never which keys are counted.
Peek peek_at(Source& source) {
  Peek peek;
  const std::unique_ptr<Scan> scan = source.scan(false);
  const std::unique_ptr<Reader> reader = scan->reader();
  if (!reader->next_block()) return peek;
  const Batch& batch = reader->frame();
  reader->pick_keys(KeyForm::key);
  peek.records = batch.size;
  for (size_t row = 0; row < batch.size; ++row) {
    peek.bytes += batch.records[row].size() + 1;
    const uint64_t id = batch.states[row] == RecordState::keyed ? id_of(batch.keys[row]) : UINT64_MAX;
    if (id == UINT64_MAX) continue;
    ++peek.ids;
    peek.highest_id = std::max(peek.highest_id, id);
  }
  return peek;
}

// The `rank` highest values seen. Thread-safe.
class HighestValues {
 public:
  explicit HighestValues(uint64_t rank) : rank_(rank) {}

  void add(std::span<const KeyTally> tallies) {
    const std::lock_guard lock(mutex_);
    for (const KeyTally& tally : tallies) {
      values_.push(tally.value);
      if (values_.size() > rank_) values_.pop();
    }
  }
  /// 0 if there were fewer.
  [[nodiscard]] uint64_t least() const { return values_.size() < rank_ ? 0 : values_.top(); }

 private:
  uint64_t rank_;
  std::mutex mutex_;
  std::priority_queue<int64_t, std::vector<int64_t>, std::greater<>> values_;
};

}  // namespace

Plan plan_filter(const Filter& filter, Sink& sink, const Engine& engine) {
  const bool in_all = filter.keep == Filter::Keep::in_all;
  std::vector<Source*> others = filter.others;
  std::ranges::stable_sort(others, {}, [&](const Source* source) { return likely_bytes(*source, engine); });
  uint64_t held_bytes = 0;
  for (const Source* other : std::span(others).first(in_all ? 1 : others.size()))
    held_bytes += likely_bytes(*other, engine);

  // The side that goes in the tables comes first. A small subject is read twice for that, and filters the large side.
  const bool subject_first =
      filter.subject->reread() != Source::Reread::never && likely_bytes(*filter.subject, engine) < held_bytes / 2;
  if (subject_first) others.insert(others.begin(), filter.subject);

  Plan plan{.sink = &sink};
  Rule last{Action::advance};
  for (Source* other : others) {
    if (plan.steps.empty() || !(in_all || subject_first)) {
      plan.steps.push_back({other, {Action::first}});
    } else {
      // A key's value is the number of inputs so far that all have it; or for `in_none`, whether any has.
      plan.steps.push_back({other, {Action::advance, last.from, last.from + 1}});
      if (in_all) ++last.from;
    }
  }
  last.to = last.from + (filter.once ? 1 : 0);
  if (!in_all && !subject_first) last = {filter.once ? Action::first : Action::absent};
  plan.steps.push_back({filter.subject, last, true, filter.prints_keyless, filter.op});
  plan.payload.value = last.action == Action::advance;
  return plan;
}

bool diffs_by_filters(Source& a, Source& b, const Engine& engine) {
  const Tuning& tuning = engine.context.tuning;
  const auto suits_bitmap = [&](Source& source) {
    if (source.reread() != Source::Reread::quickly || likely_bytes(source, engine) < tuning.top_table_bytes)
      return false;
    const Peek peek = peek_at(source);
    const uint64_t bitmap_bytes = peek.highest_id / 8;
    return peek.ids * 2 > peek.records && bitmap_bytes < engine.memory / 4 * 3 &&
           bitmap_bytes / tuning.bitmap_bytes_per_key <= peek.records_in(source);
  };
  return tuning.bitmap_check_blocks > 0 && tuning.pack_keys && suits_bitmap(a) && suits_bitmap(b);
}

// On files whose keys outgrow a table, one read counts by hash and a second tallies only the keys whose counter could
// reach the top (Fang et al., "Computing Iceberg Queries Efficiently", 1998).
void tally_most_frequent(Plan plan, uint64_t rank, const std::function<void()>& start_over, Engine& engine,
                         size_t memory) {
  const Tuning& tuning = engine.context.tuning;
  Source& source = *plan.steps.front().source;
  const auto fits = [&](size_t counters) { return HashCounters::memory(counters, engine.context) <= memory / 2; };
  if (source.reread() != Source::Reread::quickly || plan.payload.weighted || rank > tuning.top_counters / 16 ||
      !fits(tuning.top_counters)) {
    tally(plan, engine, memory);
    return;
  }

  // Long records take longer to read again than their keys take to miss the cache.
  constexpr size_t kShortRecordBytes = 48;
  const Peek peek = peek_at(source);
  plan.give_up_above = peek.bytes <= kShortRecordBytes * peek.records ? tuning.top_table_bytes : memory;
  const std::optional<GaveUp> gave_up = tally(plan, engine, memory);
  if (!gave_up) return;
  plan.give_up_above.reset();

  // Where few keys repeat, the top counts are small, and stand out only if records seldom share a counter.
  size_t size = tuning.top_counters;
  if (gave_up->records < gave_up->keys + gave_up->keys / 4) {
    while (size < peek.records_in(source) / 2 && fits(2 * size)) size *= 2;
    if (size < peek.records_in(source) / 4) {
      tally(plan, engine, memory);
      return;
    }
  }
  HashCounters counters(source, size, engine);
  plan.reads_again = true;
  const auto take_keys = plan.take_keys;
  for (uint64_t least = counters.likely_least_count(rank);;) {
    counters.keep_from(least);
    plan.sift = nullptr;
    if (least > 0) plan.sift = [&](KeyBatch& keys) { counters.sift(keys); };
    HighestValues highest(rank);
    plan.take_keys = [&](unsigned worker, std::span<const KeyTally> tallies) {
      highest.add(tallies);
      take_keys(worker, tallies);
    };
    tally(plan, engine, memory - HashCounters::memory(size, engine.context));
    // Every key left out has a count below `least`. If that is not below the top, the next read is sure to do.
    if (highest.least() >= least) return;
    least = highest.least();
    start_over();
  }
}

}  // namespace bigset
