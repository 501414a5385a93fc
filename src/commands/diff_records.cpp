// A first read, of key and contents together, finds the keys that have a record on one side only: usually few.
// A second gathers every record of those keys. Sorted by key and contents, they are judged in one sweep that holds
// only one record at a time, so a key with any number of records fits.
#include "commands/diff_records.h"

#include <algorithm>

#include "commands/sides.h"
#include "engine/key_list.h"
#include "engine/pairing.h"
#include "engine/planner.h"
#include "engine/sorter.h"
#include "engine/tally.h"

namespace bigset {
namespace {

// Keys of one size sort together, so a key followed by contents sorts by the key first.
constexpr uint64_t kKeylessRank = uint64_t{1} << 32;

// Each record gives two rows. One is its bare key, which sorts ahead of all that key's contents and so tells the sweep
// in advance which sides have the key. A keyless record stands for its own key.
class Gatherer : public Sink {
 public:
  explicit Gatherer(Sorter& sorter) : sorter_(sorter) {}

  [[nodiscard]] Needs needs() const override { return {true, true, KeyForm::key_and_contents, false}; }

  void take(const Selection& selection) override {
    for (const uint32_t index : selection.rows) {
      const std::string_view joined = selection.batch.keys[index];
      const KeyAndContents parts(joined);
      const std::string_view key = parts.keyless ? parts.contents : parts.key;
      StoredRow row{
          key.size() + (parts.keyless ? kKeylessRank : 0), key, 0, selection.position(index), {}, selection.op};
      sorter_.add(selection.worker, row);
      row.key = joined;
      row.record = selection.batch.records[index];
      sorter_.add(selection.worker, row);
    }
  }

 private:
  Sorter& sorter_;
};

// Calls `visit(column)` for each column in which two contents differ.
template <class Visitor>
void for_each_changed_column(std::string_view a, std::string_view b, size_t columns, Visitor visit) {
  const auto take_cell = [](std::string_view& cells) {
    const std::string_view cell = cells.substr(0, cells.find('\t'));
    cells.remove_prefix(std::min(cell.size() + 1, cells.size()));
    return cell;
  };
  for (size_t column = 0; column < columns; ++column) {
    if (take_cell(a) != take_cell(b)) visit(column);
  }
}

class Sweep {
 public:
  Sweep(Run& run, bool once, size_t longest) : results_(run.results), once_(once), held_bytes_(longest) {
    for (const std::string& name : run.inputs.compared_columns()) counts_.changed_columns.emplace_back(name, 0);
    changed_columns_.resize(counts_.changed_columns.size());
    if (!changed_columns_.empty()) first_changed_bytes_ = Buffer(std::min(longest, run.context.record_limit));
  }

  [[nodiscard]] size_t memory() const { return held_bytes_.size() + first_changed_bytes_.size(); }

  void take(const StoredRow& row) {
    const bool same_bytes = held_ && held_->rank == row.rank && held_->key == row.key;
    const bool bare_key = row.key.size() == row.rank % kKeylessRank;
    if (!same_bytes) {
      end_contents();
      if (bare_key) end_key();
      hold(row);
      contents_in_both_ = false;
    }
    if (bare_key) {
      (row.value == '<' ? key_.in_a : key_.in_b) = true;
      key_.first_position = std::min(key_.first_position, row.order);
      key_.keyless = row.rank >= kKeylessRank;
    } else if (!key_.in_a || !key_.in_b) {
      if (!once_ || key_.keyless || row.order == key_.first_position)
        print(static_cast<char>(row.value), row, row.order);
    } else if (held_ && row.value != held_->value) {
      contents_in_both_ = true;
    }
  }

  DiffCounts finish() {
    end_contents();
    end_key();
    std::erase_if(counts_.changed_columns, [](const auto& column) { return column.second == 0; });
    return std::move(counts_);
  }

 private:
  struct Key {
    bool in_a = false;
    bool in_b = false;
    bool keyless = false;
    bool lost_records = false;
    bool gained_records = false;
    uint64_t first_position = UINT64_MAX;
  };

  void hold(const StoredRow& row) {
    encode_row(held_bytes_.data(), row);
    decode_row(held_bytes_.data(), held_.emplace());
  }

  void print(char op, const StoredRow& row, uint64_t anchor) {
    results_.add(0, {op, KeyAndContents(row.key).key, row.record}, key_.keyless, anchor, row.order);
  }

  void end_contents() {
    if (!held_ || held_->key.size() == held_->rank % kKeylessRank || !key_.in_a || !key_.in_b || contents_in_both_)
      return;
    const std::string_view contents = KeyAndContents(held_->key).contents;
    if (!key_.lost_records && !key_.gained_records) {
      first_changed_ = {first_changed_bytes_.data(),
                        contents.copy(first_changed_bytes_.data(), first_changed_bytes_.size())};
    }
    for_each_changed_column(first_changed_, contents, changed_columns_.size(),
                            [&](size_t column) { changed_columns_[column] = true; });
    const bool lost = held_->value == '<';
    (lost ? key_.lost_records : key_.gained_records) = true;
    print(lost ? '-' : '+', *held_, key_.first_position);
  }

  void end_key() {
    if (!key_.keyless) {
      counts_.only_a += key_.in_a && !key_.in_b;
      counts_.only_b += key_.in_b && !key_.in_a;
      counts_.changed += key_.lost_records || key_.gained_records;
    }
    for (size_t column = 0; column < changed_columns_.size(); ++column) {
      counts_.changed_columns[column].second += changed_columns_[column] && key_.lost_records && key_.gained_records;
      changed_columns_[column] = false;
    }
    key_ = {};
  }

  Results& results_;
  bool once_;
  Key key_;
  /// The first of the rows with the current bytes.
  std::optional<StoredRow> held_;
  Buffer held_bytes_;
  bool contents_in_both_ = false;
  std::string_view first_changed_;
  Buffer first_changed_bytes_;
  std::vector<bool> changed_columns_;
  DiffCounts counts_;
};

// The list may have other keys too, and repeats. Returns all their records, if they were found on the way.
std::unique_ptr<Remainder> list_differing_keys(Run& run, KeyList& keys) {
  const auto list = [&](std::span<const std::string_view> unpaired) {
    for (const std::string_view joined : unpaired) keys.add(0, KeyAndContents(joined).key);
  };
  if (worth_pairing(run.inputs[0], run.inputs[1], run.engine)) {
    Pairing pairing = pair_off(run.inputs[0], run.inputs[1], KeyForm::key_and_contents, run.engine, run.memory, list);
    if (pairing.alike) return std::move(pairing.remainder);
    keys.clear();
  }

  Plan plan = plan_sides(run.inputs);
  plan.form = KeyForm::key_and_contents;
  plan.reads_again = true;
  plan.take_keys = [&](unsigned worker, std::span<const KeyTally> tallies) {
    PackedKey::Scratch scratch;
    for (const KeyTally& tally : tallies) {
      if (tally.value != (kOnlyInA | kOnlyInB)) keys.add(worker, KeyAndContents(tally.key.text(scratch)).key);
    }
  };
  tally(plan, run.engine, run.engine.memory);
  return nullptr;
}

}  // namespace

DiffCounts diff_records(Run& run, bool once) {
  run.inputs.make_rereadable();
  KeyList keys(run.engine);
  const std::unique_ptr<Remainder> remainder = list_differing_keys(run, keys);
  const auto side = [&](size_t input) { return remainder ? &(*remainder)[input] : &run.inputs[input]; };
  if (remainder) run.engine.memory -= remainder->memory();
  const size_t list_memory = keys.finish();
  if (keys.size() == 0 && run.report().keyless == 0) return {};

  run.start_sorting();
  Sorter gathered(run.context, run.engine.store, run.engine.memory - run.memory);
  Gatherer gatherer(gathered);
  const Plan plan{.steps = {{&keys, {Action::first}},
                            {side(0), {Action::advance}, true, true, '<'},
                            {side(1), {Action::advance}, true, true, '>'}},
                  .payload = {.value = true},
                  .sink = &gatherer,
                  .reads_again = true};
  tally(plan, run.engine, run.memory - std::min(list_memory, run.memory / 2));

  Sweep sweep(run, once, gathered.longest());
  gathered.merge(run.memory, [&](const StoredRow& row) { sweep.take(row); }, sweep.memory());
  return sweep.finish();
}

}  // namespace bigset
