#include "engine/planner.h"

#include <algorithm>
#include <mutex>
#include <queue>

#include "engine/hash_counters.h"
#include "engine/pairing.h"
#include "engine/survey.h"
#include "engine/tally.h"

namespace bigset {
namespace {

// A pipe is taken to be large: larger than what is sure to fit in memory.
uint64_t likely_bytes(const Source& source, const Engine& engine) { return source.size().value_or(engine.memory); }

bool is_plain_file(const Source& source) { return source.reread() == Source::Reread::quickly; }

// A byte for each record lets few keys through by chance. 0 if even a sieve that lets a fifth through is too large.
size_t sieve_bytes(uint64_t records, size_t memory) {
  return records / 5 * 2 > memory / 4 ? 0 : std::min(records + 1, memory / 4);
}

// Packed keys are spilled for little more than a sieve would cost.
std::optional<Survey> survey_if_long_keys_overflow(Source& source, uint64_t others, const Engine& engine,
                                                   size_t memory) {
  constexpr size_t kEntryOverhead = 24;
  const double room = static_cast<double>(memory) * engine.context.tuning.sieve_above / static_cast<double>(others);
  if (!is_plain_file(source) || static_cast<double>(likely_bytes(source, engine)) < room / 2) return {};
  const Survey survey(source, true, engine);
  const auto bytes = static_cast<double>(std::min(survey.keys, survey.records) * (survey.key_bytes + kEntryOverhead));
  return survey.key_bytes > kMaxPackedBytes && bytes > room ? std::optional(survey) : std::nullopt;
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

// `others` go in the tables in that order.
Plan plan_filter(const Filter& filter, std::vector<Source*> others, bool subject_first, Sink& sink) {
  const bool in_all = filter.keep == Filter::Keep::in_all;
  if (subject_first) others.insert(others.begin(), filter.subject);
  Plan plan{.sink = &sink, .reads_again = filter.reads_again};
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

}  // namespace

std::optional<Sieve> sieve_of_repeats(Source& source, Engine& engine, size_t memory, uint64_t most_records) {
  const std::optional<Survey> survey = survey_if_long_keys_overflow(source, 1, engine, memory);
  if (!survey || survey->keys <= survey->records / 2 || survey->records > most_records) return {};
  const size_t bytes = sieve_bytes(survey->records, memory);
  if (bytes == 0) return {};
  Sieve sieve = Sieve::of_repeated_keys(source, bytes, engine);
  return sieve.records() <= most_records ? std::optional(std::move(sieve)) : std::nullopt;
}

void tally_uniq(Plan plan, const std::optional<Sieve>& repeats, bool prints_singles, Engine& engine, size_t memory) {
  if (repeats) {
    plan.steps.front().sift = [&](KeyBatch& keys) { repeats->sift(keys); };
    plan.steps.front().prints_sifted = prints_singles;
    plan.reads_again = true;
  }
  tally(plan, engine, memory - (repeats ? repeats->bytes() : 0));
}

void tally_filter(const Filter& filter, Sink& sink, Engine& engine, size_t memory) {
  std::vector<Source*> others = filter.others;
  std::ranges::stable_sort(others, {}, [&](const Source* source) { return likely_bytes(*source, engine); });
  const std::span<Source*> held = std::span(others).first(filter.keep == Filter::Keep::in_all ? 1 : others.size());
  uint64_t held_bytes = 0;
  for (const Source* other : held) held_bytes += likely_bytes(*other, engine);

  // The side that goes in the tables comes first. A small subject is read twice for that, and filters the large side.
  Source& subject = *filter.subject;
  const bool subject_first =
      subject.reread() != Source::Reread::never && likely_bytes(subject, engine) < held_bytes / 2;
  const auto overflow = subject_first ? survey_if_long_keys_overflow(subject, 1, engine, memory)
                                      : survey_if_long_keys_overflow(*held.back(), held.size(), engine, memory);
  const size_t bytes =
      overflow && is_plain_file(subject) ? sieve_bytes(Survey(subject, false, engine).records, memory) : 0;
  Plan plan = plan_filter(filter, others, subject_first && bytes == 0, sink);

  // Only the keys that the subject has too can matter.
  std::optional<Sieve> of_subject;
  if (bytes > 0) {
    of_subject = Sieve::of_keys(subject, bytes, engine);
    for (Step& step : std::span(plan.steps).first(others.size()))
      step.sift = [&](KeyBatch& keys) { of_subject->sift(keys); };
    plan.reads_again = true;
  }
  tally(plan, engine, memory - bytes);
}

bool worth_pairing(const Source& a, const Source& b, const Engine& engine) {
  const Context& context = engine.context;
  // One thread at a time reads B, so many threads would sooner tally. A second scan takes as much as the first.
  constexpr unsigned kMostThreads = 8;
  return is_plain_file(a) && is_plain_file(b) && std::min(a.size(), b.size()) >= context.tuning.pairing_bytes &&
         context.threads <= kMostThreads && context.memory - context.spare_memory() < engine.memory;
}

Unpaired find_unpaired(Source& a, Source& b, Engine& engine, size_t memory) {
  if (!worth_pairing(a, b, engine)) return {};
  // Small enough to stay in the cache, unless the files are very large.
  constexpr size_t kRecordsPerByte = 16;
  Sieve sieve(std::min(Survey(a, false, engine).records / kRecordsPerByte, memory / 8));
  KeyBatch keys(engine.context.tuning.batch_records);
  const Padded<RecordState> states(engine.context.tuning.batch_records);
  const auto add_to_sieve = [&](std::span<const std::string_view> unpaired) {
    keys.pack({unpaired.size(), unpaired.data(), unpaired.data(), states.data()}, 0,
              {engine.hasher, 1, engine.context.tuning.pack_keys});
    sieve.add({keys.hashes.data(), keys.size});
  };
  auto [alike, remainder] = pair_off(a, b, KeyForm::key, engine, memory - sieve.bytes(), add_to_sieve);
  if (remainder || !alike) return {std::move(remainder)};
  return {.sieve = std::move(sieve)};
}

bool diffs_by_filters(Source& a, Source& b, const Engine& engine) {
  const Tuning& tuning = engine.context.tuning;
  const auto suits_bitmap = [&](Source& source) {
    if (!is_plain_file(source) || likely_bytes(source, engine) < tuning.pairing_bytes) return false;
    const Survey survey(source, false, engine);
    const uint64_t bitmap_bytes = survey.highest_id / 8;
    return survey.mostly_ids && bitmap_bytes < engine.memory / 4 * 3 &&
           bitmap_bytes / tuning.bitmap_bytes_per_key <= survey.records;
  };
  return tuning.pause_blocks > 0 && tuning.pack_keys && suits_bitmap(a) && suits_bitmap(b);
}

// On files whose keys outgrow a table, one read counts by hash and a second tallies only the keys whose counter could
// reach the top (Fang et al., "Computing Iceberg Queries Efficiently", 1998).
void tally_most_frequent(Plan plan, uint64_t rank, const std::function<void()>& start_over, Engine& engine,
                         size_t memory) {
  const Tuning& tuning = engine.context.tuning;
  Source& source = *plan.steps.front().source;
  const auto fits = [&](size_t counters) { return HashCounters::memory(counters, engine.context) <= memory / 2; };
  if (!is_plain_file(source) || plan.payload.weighted || rank > tuning.top_counters / 16 ||
      !fits(tuning.top_counters)) {
    tally(plan, engine, memory);
    return;
  }

  // Long records take longer to read again than their keys take to miss the cache.
  constexpr size_t kShortRecordBytes = 48;
  const Survey survey(source, false, engine);
  plan.give_up_above = survey.record_bytes <= kShortRecordBytes ? tuning.top_table_bytes : memory;
  const std::optional<GaveUp> gave_up = tally(plan, engine, memory);
  if (!gave_up) return;
  plan.give_up_above.reset();

  // Where few keys repeat, the top counts are small, and stand out only if records seldom share a counter.
  size_t size = tuning.top_counters;
  if (gave_up->records < gave_up->keys + gave_up->keys / 4) {
    while (size < survey.records / 2 && fits(2 * size)) size *= 2;
    if (size < survey.records / 4) {
      tally(plan, engine, memory);
      return;
    }
  }
  HashCounters counters(source, size, engine);
  plan.reads_again = true;
  const auto take_keys = plan.take_keys;
  for (uint64_t least = counters.likely_least_count(rank);;) {
    counters.keep_from(least);
    plan.steps.front().sift = nullptr;
    if (least > 0) plan.steps.front().sift = [&](KeyBatch& keys) { counters.sift(keys); };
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
