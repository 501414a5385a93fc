#include "engine/tally.h"

#include <algorithm>
#include <memory>

#include "engine/backlog.h"
#include "engine/hot_keys.h"
#include "engine/id_bitmap.h"
#include "engine/resolver.h"
#include "engine/shard.h"
#include "platform/find_bytes.h"

namespace bigset {
namespace {

struct TablesFull : std::exception {
  explicit TablesFull(GaveUp gave_up) : gave_up(gave_up) {}
  GaveUp gave_up;
};

std::optional<uint64_t> input_bytes(const Plan& plan) {
  uint64_t total = 0;
  for (const Step& step : plan.steps) {
    const std::optional<uint64_t> size = step.source->size();
    if (!size) return {};
    total += *size;
  }
  return total;
}

bool any_source(const Plan& plan, Source::Reread reread) {
  return std::ranges::any_of(plan.steps, [&](const Step& step) { return step.source->reread() == reread; });
}

// Roughly the bytes of text, where that is known.
uint64_t text_bytes(const Plan& plan) {
  constexpr uint64_t kLikelyExpansion = 8;
  const std::optional<uint64_t> bytes = input_bytes(plan);
  if (!bytes) return UINT64_MAX;
  return *bytes * (any_source(plan, Source::Reread::slowly) ? kLikelyExpansion : 1);
}

class Tally {
 public:
  Tally(const Plan& plan, Engine& engine, size_t memory)
      : plan_(plan),
        engine_(engine),
        context_(engine.context),
        memory_(memory),
        packing_{engine.hasher, engine.shards, context_.tuning.pack_keys},
        may_read_again_(!any_source(plan, Source::Reread::never)),
        ranges_(engine.shards),
        backlog_(plan, engine) {
    for (unsigned worker = 0; worker < context_.threads; ++worker) workers_.emplace_back(context_.tuning);
  }

  void run() {
    for (const size_t all_memory = memory_;; first_round_ = false) {
      read_inputs();
      Resolver resolver(plan_, step_starts_, backlog_, engine_);
      resolver.resolve(finish_shards(resolver), memory_);
      if (std::ranges::all_of(ranges_, [](HashRange range) { return range.width() == 0; })) break;
      memory_ = all_memory - backlog_.keep_in_memory(step_starts_.back(), all_memory);
    }
    if (plan_.print_positions) plan_.print_positions([&](uint64_t position) { backlog_.select(0, position); });
    backlog_.replay(step_starts_.back(), memory_);
  }

 private:
  struct Worker {
    explicit Worker(const Tuning& tuning) : keys(tuning.batch_records), verdicts(tuning.batch_records), hot(tuning) {}
    KeyBatch keys;
    Padded<Verdict> verdicts;
    HotKeys hot;
  };

  void make_shards() {
    const Tuning& tuning = context_.tuning;
    const unsigned count = packing_.shards;
    OverflowShape shape = shape_overflow(text_bytes(plan_) / count, count, memory_ / 8, tuning);
    // Small buffers and many of them would fill a small temp space with gaps.
    while (shape.partitions > 2 && count * shape.partitions * shape.buffer_bytes > engine_.store.limit() / 16) {
      shape.partitions /= 2;
    }
    const size_t buffers = std::min(count * shape.partitions * (shape.buffer_bytes + 4 * kKiB), memory_ / 2);
    budget_.emplace(std::min({memory_ - buffers, tuning.max_table_bytes, plan_.give_up_above.value_or(SIZE_MAX)}));
    const size_t most_arena = std::min(budget_->total(), 2 * budget_->total() / count + context_.record_limit);
    for (shape.lane = 0; shape.lane < count; ++shape.lane) {
      Overflow overflow(engine_.store, shape, ranges_[shape.lane]);
      shards_.push_back(
          std::make_unique<Shard>(plan_.payload, *budget_, most_arena, packing_.hasher, std::move(overflow)));
    }
    // The rest is for gaps, for partitions that are split again, and for what the tally yields.
    temp_per_shard_ = (engine_.store.limit() - engine_.store.used()) / 3 * 2 / count;
  }

  void read_inputs() {
    make_shards();
    context_.begin_phase(first_round_ ? "reading" : "reading again", input_bytes(plan_).value_or(0));
    step_starts_.assign(1, 0);
    for (const Step& step : plan_.steps) {
      const bool likely_more_rounds = may_read_again_ && text_bytes(plan_) > engine_.store.limit() / 4;
      const bool checked = plan_.reads_again || likely_more_rounds || !first_round_ ||
                           std::ranges::count(plan_.steps, step.source, &Step::source) > 1;
      Checksums checksums(*step.source);
      const PassOptions options{.stages = packing_.shards + (step.prints && first_round_ ? Backlog::kStages : 0),
                                .any_order = !step.prints && plan_.payload.position == Payload::Position::none,
                                .form = plan_.form,
                                .first_position = step_starts_.back(),
                                .checksums = checked ? &checksums : nullptr};
      Pass pass(*step.source, options, context_);
      read_step(step, pass);
      flush_hot_keys(step.rule, pass.next_position());
      if (checked) engine_.check_unchanged(*step.source, checksums);
      step_starts_.push_back(pass.next_position());
    }
  }

  void read_step(const Step& step, Pass& pass) {
    const auto visit = [&](const Visit& visit) { tally_batch(step, visit); };
    // Each pause stops the threads, so they come ever more seldom.
    for (uint64_t blocks = context_.tuning.pause_blocks;;) {
      const bool pauses = blocks > 0 && adds_keys(step.rule.action) && may_change_tables();
      const size_t keys_before = keys_held();
      if (pass.run(visit, pauses ? blocks : UINT64_MAX)) return;
      const double share = share_read(step);
      blocks += share > 0 || keys_held() == keys_before ? 3 * blocks : (blocks + 1) / 2;
      if (wants_bitmap(step)) consider_bitmap(pass.next_position());
      if (may_change_tables()) grow_tables(share);
    }
  }

  [[nodiscard]] bool may_change_tables() const { return !bitmap_ && std::ranges::none_of(shards_, &Shard::frozen); }

  // 0 if that is unknown, or says little of the keys to come: after other inputs, or where some keys are frequent.
  [[nodiscard]] double share_read(const Step& step) const {
    if (workers_.front().hot.useful()) return 0;
    const uint64_t bytes = &step == &plan_.steps.front() ? step.source->size().value_or(0) : 0;
    return bytes > 0 ? static_cast<double>(context_.phase_done()) / static_cast<double>(bytes) : 0;
  }

  // A table that grows during a read holds up every thread. Here all grow at once, and if possible only once.
  void grow_tables(double share) {
    // Some is left for other kinds of keys.
    const size_t memory = budget_->left() / 16 * 15 / shards_.size();
    for_each_parallel(shards_.size(), context_.threads,
                      [&](unsigned, size_t index) { shards_[index]->grow_ahead(share, memory); });
  }

  void tally_batch(const Step& step, const Visit& visit) {
    auto& [keys, verdicts, hot] = workers_[visit.worker];
    const size_t size = visit.batch.size;
    keys.pack(visit.batch, visit.position, packing_);
    if (step.sift) step.sift(keys);
    if (!first_round_) keep_this_round(keys);
    std::fill_n(verdicts.data(), size, Verdict::drop);
    if (step.prints_sifted && first_round_) print_sifted(visit.batch, keys, verdicts.data());
    if (absorbs_repeats(step.rule)) hot.absorb(keys, step.rule.action == Action::add);
    keys.group(packing_.shards);

    for (unsigned index = 0; index < packing_.shards; ++index) {
      visit.enter(index);
      Shard& shard = *shards_[index];
      if (bitmap_) bitmap_->apply(step.rule, keys, index, verdicts.data());
      shard.apply(step.rule, keys, index, verdicts.data());
      if (plan_.give_up_above && shard.frozen())
        throw TablesFull({visit.position + size, shard.size() * packing_.shards});
      fit_in_temp(shard.overflow());
      visit.leave(index);
    }

    if (!step.prints) return;
    if (!first_round_) {
      backlog_.select(visit.worker, keys, {verdicts.data(), size});
      return;
    }
    if (step.prints_keyless) print_keyless(visit.batch, verdicts.data());
    backlog_.deliver(step, visit, packing_.shards, {verdicts.data(), size});
  }

  void fit_in_temp(Overflow& overflow) const {
    while (may_read_again_ && overflow.bytes() > temp_per_shard_) overflow.drop_last();
  }

  // Whether a record can wait, or do nothing, once an earlier one of its step has had the same key.
  [[nodiscard]] bool absorbs_repeats(const Rule& rule) const {
    const bool only_counts = !plan_.payload.weighted && plan_.payload.position != Payload::Position::last;
    return rule.action == Action::first || rule.action == Action::mark || (rule.action == Action::add && only_counts);
  }

  void flush_hot_keys(const Rule& rule, uint64_t end_position) {
    for (Worker& worker : workers_) {
      worker.hot.flush([&](uint64_t word, uint64_t records) {
        if (rule.action != Action::add) return;
        Shard& shard = *shards_[packing_.hasher(word, 0) & (packing_.shards - 1)];
        shard.add_repeats(word, records, end_position - 1, worker.keys);
        fit_in_temp(shard.overflow());
      });
    }
  }

  static void print_sifted(const Batch& batch, const KeyBatch& keys, Verdict* __restrict verdicts) {
    const uint8_t* __restrict lanes = keys.lanes.data();
    const RecordState* __restrict states = batch.states;
    for (size_t row = 0, rows = batch.size; row < rows; ++row) {
      verdicts[row] = static_cast<Verdict>((lanes[row] == KeyBatch::kNoLane) & (states[row] == RecordState::keyed));
    }
  }

  static void print_keyless(const Batch& batch, Verdict* verdicts) {
    const std::string_view states(reinterpret_cast<const char*>(batch.states), batch.size);
    const auto keyless = static_cast<char>(RecordState::keyless);
    for (size_t row = states.find(keyless); row < states.size(); row = states.find(keyless, row + 1)) {
      verdicts[row] = Verdict::print;
    }
  }

  void keep_this_round(KeyBatch& keys) const {
    for (size_t row = 0; row < keys.size; ++row) {
      const uint64_t hash = keys.hashes[row];
      const bool settled = keys.lanes[row] % kKeyKinds == static_cast<unsigned>(KeyKind::id);
      const bool kept = ranges_[hash & (packing_.shards - 1)].contains(hash) && !settled;
      keys.lanes[row] = kept ? keys.lanes[row] : KeyBatch::kNoLane;
    }
  }

  std::vector<Partition> finish_shards(Resolver& resolver) {
    constexpr size_t kKeysWorthAThread = 20'000;
    std::vector<std::vector<Partition>> of_shard(shards_.size());
    const unsigned threads = keys_held() > kKeysWorthAThread ? context_.threads : 1;
    for_each_parallel(shards_.size(), threads, [&](unsigned worker, size_t index) {
      resolver.drain(*shards_[index], worker);
      ranges_[index] = next_range(ranges_[index], shards_[index]->overflow().range());
      of_shard[index] = shards_[index]->overflow().finish();
      shards_[index].reset();
    });
    shards_.clear();
    bitmap_.reset();
    std::vector<Partition> partitions;
    for (std::vector<Partition>& some : of_shard) std::ranges::move(some, std::back_inserter(partitions));
    return partitions;
  }

  [[nodiscard]] HashRange next_range(HashRange tried, HashRange done) const {
    if (done.end == Hasher::kPoints) return {done.end, done.end};
    // A little more than last time, since too much is trimmed on the way but too little costs another read.
    uint32_t width = done.width() + done.width() / 4 + 1;
    if (done.width() == 0) width = tried.width() / 8;
    // More reads than this would never end.
    constexpr uint32_t kMostRounds = 4096;
    if (width < Hasher::kPoints / kMostRounds) context_.fail_temp_full();
    return {done.end, std::min(done.end + width, Hasher::kPoints)};
  }

  [[nodiscard]] size_t keys_held() const {
    size_t keys = 0;
    for (const auto& shard : shards_) keys += shard->size();
    return keys;
  }

  [[nodiscard]] bool wants_bitmap(const Step& step) const {
    return packing_.pack && first_round_ && may_change_tables() && !plan_.take_keys &&
           std::ranges::none_of(plan_.steps, [](const Step& any) { return any.sift != nullptr; }) &&
           step.rule.action == Action::first && std::ranges::all_of(plan_.steps, IdBitmap::can_apply, &Step::rule);
  }

  void consider_bitmap(uint64_t records) {
    const size_t keys = keys_held();
    if (keys == 0) return;
    constexpr uint64_t kBytesPerId = 11;
    const uint64_t bytes = text_bytes(plan_);
    const uint64_t expected = bytes == UINT64_MAX ? keys : keys * std::max<uint64_t>(bytes / kBytesPerId / records, 1);
    bitmap_ = IdBitmap::take_over(shards_, expected, *budget_, context_);
    if (bitmap_) packing_.id_limit = bitmap_->limit();
  }

  const Plan& plan_;
  Engine& engine_;
  Context& context_;
  size_t memory_;
  Packing packing_;
  const bool may_read_again_;
  /// What each shard is to do in this round of reading.
  std::vector<HashRange> ranges_;
  bool first_round_ = true;
  uint64_t temp_per_shard_ = 0;
  Backlog backlog_;
  std::vector<Worker> workers_;
  std::optional<Budget> budget_;
  std::vector<std::unique_ptr<Shard>> shards_;
  std::unique_ptr<IdBitmap> bitmap_;
  std::vector<uint64_t> step_starts_;
};

}  // namespace

std::optional<GaveUp> tally(const Plan& plan, Engine& engine, size_t memory) {
  try {
    Tally(plan, engine, memory).run();
    return std::nullopt;
  } catch (const TablesFull& full) {
    return full.gave_up;
  }
}

}  // namespace bigset
