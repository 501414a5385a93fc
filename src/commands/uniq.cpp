#include "commands/approx.h"
#include "commands/run.h"
#include "commands/seen.h"
#include "engine/planner.h"

namespace bigset {

Report uniq(const Job& job, const UniqOptions& options) {
  const bool plain = !options.last && options.occurrences == Occurrences::any;
  refuse_option(options.approx && !plain, "--approx", "--last, --repeated or --single");
  refuse_option(options.approx && job.output.order != Order::input, "--approx", "sorted output");
  refuse_option(options.expect && !options.approx, "--expect", "an exact uniq; add --approx RATE");
  if (!options.seen.empty()) {
    refuse_option(!plain || options.approx, "--seen", "--last, --repeated, --single or --approx");
    return print_unseen_keys(job, options.seen);
  }
  Run run(job, {.prints_records = !job.output.keys, .prompt = plain && job.output.order == Order::input});
  if (options.approx) {
    print_new_keys_approximately(run, *options.approx, options.expect);
    return run.finish();
  }

  const bool prints_keyless = run.prints_keyless() && options.occurrences != Occurrences::repeated;
  Plan plan{.steps = {{&run.inputs.all(), {plain ? Action::first : Action::add}, true, prints_keyless}},
            .sink = &run.results};
  if (!plain) {
    plan.payload = {true, options.last ? Payload::Position::last : Payload::Position::first};
    plan.print_values = {options.occurrences == Occurrences::repeated ? 2 : 1,
                         options.occurrences == Occurrences::single ? 1 : INT64_MAX};
  }
  const std::optional<Sieve> repeats = sieve_of_repeats(run.inputs.all(), run.engine, run.memory);
  tally_uniq(plan, repeats, options.occurrences != Occurrences::repeated, run.engine, run.memory);
  return run.finish();
}

}  // namespace bigset
