// Records print as they are read until one has a verdict pending. From then on they are held: a file by remembering
// where to read again, a pipe by spooling the records that may still print. They print when the tally is complete.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "engine/engine.h"
#include "engine/marks.h"
#include "engine/plan.h"
#include "engine/stored_row.h"

namespace bigset {

class Backlog {
 public:
  /// The stages of a pass that `deliver` goes through.
  static constexpr unsigned kStages = 2;

  Backlog(const Plan& plan, Engine& engine);

  /// Prints or holds a batch of the first read of `step`. The stages start at `stage`.
  void deliver(const Step& step, const Visit& visit, unsigned stage, std::span<const Verdict> verdicts);
  /// For a batch that is held already: the records whose verdict is `print` will.
  void select(unsigned worker, const KeyBatch& keys, std::span<const Verdict> verdicts);
  void select(unsigned worker, uint64_t position) { logs_[worker].add(position); }

  /// Between reads, frees the temp space of what was selected so far, if a small part of `memory` can hold it instead.
  /// Returns how much that takes from now on.
  size_t keep_in_memory(uint64_t end_position, size_t memory);

  /// Prints the held records that were selected. All are before `end_position`.
  void replay(uint64_t end_position, size_t memory);

 private:
  struct Held {
    const Step& step;
    uint64_t first_block;
    uint64_t block_position;
    Checksums checksums;
    std::optional<RowFileWriter> spool;
  };

  Held* hold(const Step& step, const Visit& visit, bool pending);
  std::span<uint32_t> rows_with(Verdict verdict, std::span<const Verdict> verdicts, unsigned worker);
  void pick_for_sink(const Visit& visit, std::span<const uint32_t> rows) const;
  /// Takes the batch through `stage`.
  void print(const Step& step, const Visit& visit, unsigned stage, std::span<const uint32_t> rows) const;
  void spool(Held& held, const Visit& visit, unsigned stage, std::span<const Verdict> verdicts);
  std::vector<Stream> take_logs();
  void replay_source(const Held& held, Marks& marks);
  void replay_spool(const Step& step, RowFile spool, Marks& marks);

  const Plan& plan_;
  Engine& engine_;
  Sink::Needs needs_;
  std::vector<PositionLog> logs_;
  std::vector<Padded<uint32_t>> rows_;
  std::deque<Held> held_;
  uint64_t first_held_position_ = 0;
  std::optional<Marks> marks_;
};

}  // namespace bigset
