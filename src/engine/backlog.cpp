#include "engine/backlog.h"

#include <algorithm>

#include "engine/key_batch.h"
#include "platform/find_bytes.h"

namespace bigset {
namespace {

std::string_view as_bytes(std::span<const Verdict> verdicts) {
  return {reinterpret_cast<const char*>(verdicts.data()), verdicts.size()};
}

// Decompressing again is slower than spooling, but needs no room.
bool spools(const Source& source, const TempStore& store) {
  constexpr uint64_t kLikelyExpansion = 100;
  if (source.reread() == Source::Reread::slowly) return source.size().value_or(0) < store.limit() / kLikelyExpansion;
  return source.reread() == Source::Reread::never;
}

}  // namespace

Backlog::Backlog(const Plan& plan, Engine& engine) : plan_(plan), engine_(engine) {
  if (plan.sink == nullptr) return;
  needs_ = plan.sink->needs();
  const Tuning& tuning = engine.context.tuning;
  for (unsigned worker = 0; worker < engine.context.threads; ++worker) {
    logs_.emplace_back(StreamWriter(engine.store, tuning.spill_buffer_bytes, worker));
    rows_.emplace_back(tuning.batch_records);
  }
}

std::span<uint32_t> Backlog::rows_with(Verdict verdict, std::span<const Verdict> verdicts, unsigned worker) {
  uint32_t* rows = rows_[worker].data();
  return {rows, find_bytes(as_bytes(verdicts), static_cast<char>(verdict), rows, verdicts.size())};
}

Backlog::Held* Backlog::hold(const Step& step, const Visit& visit, bool pending) {
  if (held_.empty()) {
    if (!pending) return nullptr;
    first_held_position_ = visit.position;
  }
  if (held_.empty() || &held_.back().step != &step) {
    held_.push_back({step, visit.block, visit.block_position, Checksums(*step.source), {}});
    if (spools(*step.source, engine_.store)) {
      held_.back().spool.emplace(
          StreamWriter(engine_.store, engine_.context.tuning.spill_buffer_bytes, engine_.shards));
    }
  }
  return &held_.back();
}

void Backlog::deliver(const Step& step, const Visit& visit, unsigned stage, std::span<const Verdict> verdicts) {
  const bool pending = as_bytes(verdicts).find(static_cast<char>(Verdict::pending)) != std::string_view::npos;
  visit.enter(stage);
  Held* held = hold(step, visit, pending);
  visit.leave(stage);

  const std::span<const uint32_t> printed = rows_with(Verdict::print, verdicts, visit.worker);
  if (held == nullptr) {
    if (needs_.form != plan_.form) pick_for_sink(visit, printed);
    print(step, visit, stage + 1, printed);
    return;
  }
  for (const uint32_t row : printed) select(visit.worker, visit.position + row);
  if (held->spool) {
    spool(*held, visit, stage + 1, verdicts);
  } else if (visit.batch.last_of_block) {
    held->checksums.add(visit.reader);
  }
  visit.leave(stage + 1);
}

void Backlog::select(unsigned worker, const KeyBatch& keys, std::span<const Verdict> verdicts) {
  for (const uint32_t row : rows_with(Verdict::print, verdicts, worker)) select(worker, keys.position(row));
}

void Backlog::pick_for_sink(const Visit& visit, std::span<const uint32_t> rows) const {
  if (rows.empty()) return;
  std::fill_n(visit.batch.states, visit.batch.size, RecordState::skipped);
  for (const uint32_t row : rows) visit.batch.states[row] = RecordState::keyed;
  visit.reader.pick_keys(needs_.form);
}

void Backlog::print(const Step& step, const Visit& visit, unsigned stage, std::span<const uint32_t> rows) const {
  if (!needs_.turns) visit.leave(stage);
  if (!rows.empty()) {
    plan_.sink->take({visit.batch, rows, visit.position, nullptr, step.op, visit.worker, [&] { visit.enter(stage); }});
  }
  if (needs_.turns) visit.leave(stage);
}

void Backlog::spool(Held& held, const Visit& visit, unsigned stage, std::span<const Verdict> verdicts) {
  uint32_t* rows = rows_[visit.worker].data();
  size_t count = 0;
  for (uint32_t row = 0; row < verdicts.size(); ++row) {
    rows[count] = row;
    count += verdicts[row] != Verdict::drop;
  }
  if (needs_.form != plan_.form) pick_for_sink(visit, {rows, count});
  const Batch& batch = visit.batch;
  visit.enter(stage);
  for (const uint32_t row : std::span(rows, count)) {
    StoredRow stored{.order = visit.position + row, .value = static_cast<int64_t>(batch.states[row])};
    const bool has_key = batch.states[row] == RecordState::keyed || needs_.form == KeyForm::key_and_contents;
    if (needs_.keys && has_key) stored.key = batch.keys[row];
    if (needs_.records) stored.record = batch.records[row];
    held.spool->add(stored);
  }
}

std::vector<Stream> Backlog::take_logs() {
  std::vector<Stream> logs;
  for (PositionLog& log : logs_) {
    if (Stream stream = log.finish(); stream.size() > 0) logs.push_back(std::move(stream));
  }
  return logs;
}

size_t Backlog::keep_in_memory(uint64_t end_position, size_t memory) {
  const Tuning& tuning = engine_.context.tuning;
  const uint64_t bytes = (end_position - first_held_position_) / 8 + sizeof(uint64_t);
  if (held_.empty() || bytes > std::min(memory / 8, tuning.max_mark_bytes)) return 0;
  if (!marks_) marks_.emplace(std::vector<Stream>(), first_held_position_, end_position, memory, engine_.store, tuning);
  marks_->add(take_logs());
  return marks_->bytes();
}

void Backlog::replay(uint64_t end_position, size_t memory) {
  std::vector<Stream> logs = take_logs();
  if (held_.empty() || (logs.empty() && !marks_)) return;

  std::vector<RowFile> spools;
  uint64_t bytes = 0;
  size_t read_memory = 0;
  for (Held& held : held_) {
    spools.push_back(held.spool ? held.spool->finish() : RowFile());
    bytes += held.spool ? spools.back().stream.size() : held.step.source->size().value_or(0);
    read_memory = std::max(read_memory, spools.back().read_memory());
  }
  engine_.context.begin_phase("writing", bytes);
  const size_t mark_memory = memory - std::min(read_memory + kMiB, memory - memory / 16);
  if (marks_) {
    marks_->add(std::move(logs));
  } else {
    marks_.emplace(std::move(logs), first_held_position_, end_position, mark_memory, engine_.store,
                   engine_.context.tuning);
  }
  for (size_t i = 0; i < held_.size(); ++i) {
    if (held_[i].spool) {
      replay_spool(held_[i].step, std::move(spools[i]), *marks_);
    } else {
      replay_source(held_[i], *marks_);
    }
  }
}

void Backlog::replay_source(const Held& held, Marks& marks) {
  Source& source = *held.step.source;
  Checksums checksums(source);
  const PassOptions options{.stages = 2,
                            .first_position = held.block_position,
                            .checksums = &checksums,
                            .replay = true,
                            .first_block = held.first_block};
  Pass(source, options, engine_.context).run([&](const Visit& visit) {
    uint32_t* list = rows_[visit.worker].data();
    visit.enter(0);
    const std::span<const uint32_t> rows(list, marks.select(visit.position, visit.batch.size, list));
    visit.leave(0);
    if (needs_.keys || source.rewrites_records()) pick_for_sink(visit, rows);
    print(held.step, visit, 1, rows);
  });
  held.checksums.must_equal(checksums);
}

void Backlog::replay_spool(const Step& step, RowFile spool, Marks& marks) {
  const Tuning& tuning = engine_.context.tuning;
  RowFileReader reader(std::move(spool), 2 * tuning.spill_buffer_bytes);
  std::vector<std::string_view> records(tuning.batch_records);
  std::vector<std::string_view> keys(tuning.batch_records);
  std::vector<RecordState> states(tuning.batch_records);
  std::vector<uint64_t> positions(tuning.batch_records);
  Batch batch{0, records.data(), keys.data(), states.data()};
  uint32_t* rows = rows_[0].data();
  for (StoredRow row; reader.next(row);) {
    size_t count = 0;
    size_t bytes = 0;
    do {
      records[count] = row.record;
      keys[count] = row.key;
      states[count] = static_cast<RecordState>(row.value);
      positions[count] = row.order;
      rows[count] = count;
      count += marks.has(row.order);
      bytes += reader.encoded().size();
    } while (count < records.size() && reader.next_buffered(row));
    batch.size = count;
    plan_.sink->take({batch, {rows, count}, 0, positions.data(), step.op, 0, [] {}});
    engine_.context.advance(bytes);
  }
}

}  // namespace bigset
