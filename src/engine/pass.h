// One read of a source on all threads. A thread takes a block and carries it through a row of stages; each stage
// admits blocks one at a time in input order. So a block stays in its thread's cache, threads work at once in
// different stages, and whatever a stage owns sees records in the order that one thread would give it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "keys/source.h"
#include "platform/context.h"
#include "platform/parallel.h"

namespace bigset {

/// For each file of a source, the sum of its blocks' checksums.
class Checksums {
 public:
  explicit Checksums(const Source& source) : source_(&source), sums_(source.file_count()) {}

  /// Thread-safe.
  void add(Reader& reader);
  /// Throws if a file read differently.
  void must_equal(const Checksums& other) const;

 private:
  const Source* source_;
  std::vector<uint64_t> sums_;
};

struct PassOptions {
  unsigned stages = 0;
  bool any_order = false;
  KeyForm form = KeyForm::key;
  uint64_t first_position = 0;
  /// Gets every block, if set.
  Checksums* checksums = nullptr;
  /// A later read, from `first_block` on, that leaves keys unpicked and records uncounted.
  bool replay = false;
  uint64_t first_block = 0;
};

/// One batch in the hands of one thread, which must enter and leave every stage, in order.
class Visit {
 public:
  unsigned worker;
  Reader& reader;
  Batch& batch;
  uint64_t block;
  /// Records are numbered from `PassOptions::first_position`, skipped ones included. This is the batch's first.
  uint64_t position;
  uint64_t block_position;
  Turn* stages;

  /// May be repeated until `leave`.
  void enter(unsigned stage) const { stages[stage].wait(block); }
  void leave(unsigned stage) const {
    enter(stage);
    if (batch.last_of_block) stages[stage].pass();
  }
};

class Pass {
 public:
  Pass(Source& source, const PassOptions& options, Context& context);

  /// Visits up to `blocks` more blocks, and returns true at the end of the source. No thread is running afterwards.
  bool run(const std::function<void(const Visit&)>& visit, uint64_t blocks = UINT64_MAX);
  [[nodiscard]] uint64_t next_position() const { return next_position_; }

 private:
  void visit_block(unsigned worker, Reader& reader, uint64_t block, const std::function<void(const Visit&)>& visit);

  const PassOptions options_;
  Context& context_;
  std::unique_ptr<Scan> scan_;
  /// The last numbers the records, and comes before the others.
  std::vector<Turn> stages_;
  uint64_t next_position_;
};

}  // namespace bigset
