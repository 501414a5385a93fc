// `count` and `top`.
#include <atomic>

#include "commands/run.h"
#include "engine/planner.h"
#include "engine/tally.h"

namespace bigset {
namespace {

class Counting : public Run {
 public:
  Counting(const Job& job, const CountOptions& options)
      : Run(job, {.sum = options.sum}, true), sums_(!options.sum.empty()) {}

  /// `add(worker, key, tally)` gets each key.
  template <class Add>
  Plan plan(Payload::Position position, Add add) {
    Plan plan{.steps = {{&inputs.all(), {Action::add}}}, .payload = {true, position, sums_ || inputs.total_weight()}};
    plan.take_keys = [this, add](unsigned worker, std::span<const KeyTally> tallies) {
      PackedKey::Scratch scratch;
      double sum = 0;
      for (const KeyTally& tally : tallies) {
        add(worker, tally.key.text(scratch), tally);
        sum += static_cast<double>(tally.value);
      }
      sum_ += sum;
    };
    return plan;
  }

  Report finish_with_shares() {
    const Report so_far = report();
    const double total = sums_ ? sum_.load() : static_cast<double>(so_far.records - so_far.keyless);
    return finish(inputs.total_weight().value_or(total));
  }

 private:
  bool sums_;
  std::atomic<double> sum_ = 0;
};

}  // namespace

Report count(const Job& job, const CountOptions& options) {
  Counting run(job, options);
  run.start_sorting();
  const auto position = job.output.order == Order::input ? Payload::Position::first : Payload::Position::none;
  const Plan plan = run.plan(position, [&](unsigned worker, std::string_view key, const KeyTally& tally) {
    run.results.add(worker, {.key = key, .count = tally.value}, false, tally.position, 0);
  });
  tally(plan, run.engine, run.memory);
  return run.finish_with_shares();
}

Report top(const Job& job, uint64_t limit, const CountOptions& options) {
  refuse_option(job.output.order != Order::input, "sorting by key", "top; use count");
  if (limit == 0) limit = UINT64_MAX;
  Counting run(job, options);
  run.start_sorting(limit);
  Plan plan = run.plan(Payload::Position::none, [&](unsigned worker, std::string_view key, const KeyTally& tally) {
    run.results.add_ranked(worker, key, tally.value);
  });
  // Shares of a sum need every key's.
  if (options.sum.empty()) plan.least_value = [&](unsigned worker) { return run.results.least_count(worker); };
  tally_most_frequent(plan, limit, [&] { run.start_sorting(limit); }, run.engine, run.memory);
  return run.finish_with_shares();
}

}  // namespace bigset
