// Chooses among the ways to do a job. Every choice gives the same result; they differ only in speed and temp space.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/engine.h"
#include "engine/plan.h"
#include "engine/remainder.h"
#include "engine/sieve.h"

namespace bigset {

/// Records of `subject` whose key is in all of `others`, or in none.
struct Filter {
  enum class Keep : bool { in_all, in_none };

  Source* subject;
  std::vector<Source*> others;
  Keep keep;
  bool once;
  bool prints_keyless = false;
  char op = 0;
  bool reads_again = false;  ///< As in `Plan`.
};

/// The keys that `source` has more than once, if it has at most `most_records` and reading it to find them will pay.
std::optional<Sieve> sieve_of_repeats(Source& source, Engine& engine, size_t memory,
                                      uint64_t most_records = UINT64_MAX);
/// Carries out a plan of one step, under which a key that occurs once prints or not as `prints_singles` says.
void tally_uniq(Plan plan, const std::optional<Sieve>& repeats, bool prints_singles, Engine& engine, size_t memory);

void tally_filter(const Filter& filter, Sink& sink, Engine& engine, size_t memory);

/// Whether `pair_off` is worth a try.
bool worth_pairing(const Source& a, const Source& b, const Engine& engine);
/// What pairing leaves of two sources that are mostly alike: one of these, or neither if they are not.
struct Unpaired {
  std::unique_ptr<Remainder> remainder;
  /// It lets through every key that only one has, and few others.
  std::optional<Sieve> sieve;

  [[nodiscard]] size_t memory() const { return remainder ? remainder->memory() : sieve ? sieve->bytes() : 0; }
};
Unpaired find_unpaired(Source& a, Source& b, Engine& engine, size_t memory);

/// Whether two filters, each on a bitmap of IDs, would diff these sooner than one tally that keeps positions.
bool diffs_by_filters(Source& a, Source& b, const Engine& engine);

/// Gives `plan.take_keys` at least the `rank` keys of `source` with the highest counts, and those that tie with them.
/// `start_over` must forget the keys given so far.
void tally_most_frequent(Plan plan, uint64_t rank, const std::function<void()>& start_over, Engine& engine,
                         size_t memory);

}  // namespace bigset
