#include "engine/pairing.h"

#include <vector>

#include "engine/pass.h"

namespace bigset {
namespace {

struct Unlike : std::exception {};

// One side's place in the walk.
class Side {
 public:
  Side(size_t remembered, bool keeps_keyless) : keeps_keyless_(keeps_keyless), recent_(remembered) {}

  void start(const Batch& batch) {
    this->batch = &batch;
    keys_ = batch.keys;
    states_ = batch.states;
    size_ = batch.size;
    passed_ += std::exchange(row_, 0);
  }

  // Moves to the next record with a key; false at the end of the batch.
  bool ready() {
    for (; row_ < size_ && states_[row_] != RecordState::keyed; ++row_) {
      if (keeps_keyless_ && states_[row_] == RecordState::keyless) unpaired.push_back(row_);
    }
    return row_ < size_;
  }
  [[nodiscard]] std::string_view key() const { return keys_[row_]; }
  void pair() { ++row_; }
  void leave_unpaired() { unpaired.push_back(row_++); }
  [[nodiscard]] uint64_t position() const { return passed_ + row_; }

  void remember(uint64_t hash) { recent_[hash % recent_.size()] = {hash, position() + 1}; }
  // How far it has come since it had a key with this hash, if that was after `since`; else 0.
  [[nodiscard]] uint64_t lead_over(uint64_t hash, uint64_t since) const {
    const Recent& recent = recent_[hash % recent_.size()];
    return recent.hash == hash && recent.after > since ? position() + 1 - recent.after : 0;
  }

  const Batch* batch = nullptr;
  /// Rows of the batch.
  std::vector<uint32_t> unpaired;
  /// Records that it must pass to draw level with the other side.
  uint64_t lag = 0;
  /// Just after its last pair.
  uint64_t level_at = 0;

 private:
  struct Recent {
    uint64_t hash;
    uint64_t after;
  };

  bool keeps_keyless_;
  const std::string_view* keys_ = nullptr;
  const RecordState* states_ = nullptr;
  size_t size_ = 0;
  size_t row_ = 0;
  uint64_t passed_ = 0;
  Padded<Recent> recent_;
};

// A is pushed a batch at a time, and B is pulled along beside it.
class Walk {
 public:
  using Take = std::function<void(std::span<const std::string_view>)>;

  Walk(Source& b, KeyForm form, Engine& engine, Remainder& remainder, const Take& take)
      : engine_(engine),
        remainder_(remainder),
        form_(form),
        take_(take),
        patience_(engine.context.tuning.pairing_patience),
        b_source_(b),
        b_checksums_(b),
        b_scan_(b.scan(false)),
        b_reader_(b_scan_->reader()),
        a_(patience_ / 8 + 1, form == KeyForm::key_and_contents),
        b_(patience_ / 8 + 1, form == KeyForm::key_and_contents) {}

  void take_a(const Batch& batch) {
    a_.start(batch);
    while (a_.ready()) {
      if (!b_.ready() && pull_b()) continue;
      if (b_ended_ || a_.lag > 0) {
        a_.lag -= a_.lag > 0 ? 1 : 0;
        a_.leave_unpaired();
      } else if (b_.lag > 0) {
        --b_.lag;
        b_.leave_unpaired();
      } else {
        compare();
      }
    }
    hand_over(a_);
  }

  void finish() {
    do {
      while (b_.ready()) b_.leave_unpaired();
    } while (pull_b());
    b_scan_->finish();
    engine_.check_unchanged(b_source_, b_checksums_);
  }

 private:
  void compare() {
    if (a_.key() == b_.key()) {
      do {
        a_.pair();
        b_.pair();
      } while (a_.ready() && b_.ready() && a_.key() == b_.key());
      a_.level_at = a_.position();
      b_.level_at = b_.position();
      return;
    }
    // A key that the other side has just passed shows how far this one lags. Hashes only steer the walk.
    const uint64_t a_hash = XXH3_64bits(a_.key().data(), a_.key().size());
    const uint64_t b_hash = XXH3_64bits(b_.key().data(), b_.key().size());
    a_.lag = b_.lead_over(a_hash, b_.level_at);
    if (a_.lag == 0) b_.lag = a_.lead_over(b_hash, a_.level_at);
    a_.remember(a_hash);
    b_.remember(b_hash);
    a_.leave_unpaired();
    b_.leave_unpaired();
  }

  bool pull_b() {
    hand_over(b_);
    const bool starts_block = b_block_ended_;
    b_ended_ = b_ended_ || (starts_block && !b_reader_->next_block());
    if (b_ended_) return false;
    const Batch& batch = b_reader_->frame();
    b_reader_->pick_keys(form_);
    b_reader_->commit();
    if (starts_block) b_checksums_.add(*b_reader_);
    b_block_ended_ = batch.last_of_block;
    b_.start(batch);
    return true;
  }

  void hand_over(Side& side) {
    if (side.unpaired.empty()) return;
    keys_.clear();
    for (const uint32_t row : side.unpaired) {
      if (side.batch->states[row] == RecordState::keyed) keys_.push_back(side.batch->keys[row]);
    }
    unpaired_ += keys_.size();
    if (unpaired_ > patience_ + (a_.position() + b_.position()) / 4) throw Unlike();
    take_(keys_);
    remainder_.add(&side == &a_ ? 0 : 1, *side.batch, side.unpaired);
    side.unpaired.clear();
  }

  Engine& engine_;
  Remainder& remainder_;
  KeyForm form_;
  const Take& take_;
  uint64_t patience_;
  Source& b_source_;
  Checksums b_checksums_;
  std::unique_ptr<Scan> b_scan_;
  std::unique_ptr<Reader> b_reader_;
  bool b_block_ended_ = true;
  bool b_ended_ = false;
  Side a_;
  Side b_;
  uint64_t unpaired_ = 0;
  std::vector<std::string_view> keys_;
};

}  // namespace

Pairing pair_off(Source& a, Source& b, KeyForm form, Engine& engine, size_t memory, const Walk::Take& take) try {
  engine.context.begin_phase("pairing", a.size().value_or(0) + b.size().value_or(0));
  auto remainder = std::make_unique<Remainder>(form, engine, memory);
  Walk walk(b, form, engine, *remainder, take);
  Checksums checksums(a);
  Pass(a, {.stages = 1, .form = form, .checksums = &checksums}, engine.context).run([&](const Visit& visit) {
    remainder->log_hashes(visit);
    visit.enter(0);
    walk.take_a(visit.batch);
    visit.leave(0);
  });
  engine.check_unchanged(a, checksums);
  walk.finish();
  return {true, remainder->stands_alone() ? std::move(remainder) : nullptr};
} catch (const Unlike&) {
  return {};
}

}  // namespace bigset
