// Merges sorted runs with offset-value codes (Conner, 1977). A row is a list of columns: two for its rank, and then six
// bytes of its key each. Its code says in which column it first differs from an earlier row, and what it has there.
// Of two rows coded against the same one, the lower code comes first, and the other's code holds against that row too.
// So most matches compare two integers, however long a prefix the keys share.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "engine/stored_row.h"
#include "platform/tuning.h"

namespace bigset {

/// What a tournament holds for each run.
constexpr size_t kTournamentBytesPerRun = 2 * kKiB;

/// Each of `Runs` is read as a `RowFileReader` is.
template <class Runs>
class Tournament {
 public:
  explicit Tournament(Runs& runs) : runs_(runs), heads_(runs.size()), losers_(runs.size()) {
    const size_t count = runs.size();
    std::vector<Player> winners(2 * count);
    for (size_t run = 0; run < count; ++run) {
      decode_ahead(run);
      winners[count + run].run = run;
    }
    for (size_t node = count - 1; node > 0; --node) {
      winners[node] = winners[2 * node];
      losers_[node] = winners[2 * node + 1];
      compare_rows(winners[node], losers_[node]);
    }
    first_winner_ = winners[1];
  }

  /// Calls `take(row, encoded)` for each row in order, until it returns false.
  template <class Take>
  void play(Take take) {
    Player winner = first_winner_;
    while (!heads_[winner.run].ended()) {
      Head& head = heads_[winner.run];
      if (!take(head.next().row, head.next().encoded)) return;
      const bool coded = ++head.taken < head.count || decode_ahead(winner.run);
      winner.code = head.next().code;
      for (size_t node = (winner.run + heads_.size()) / 2; node > 0; node /= 2) {
        if (coded && winner.code != losers_[node].code) [[likely]] {
          swap_if(losers_[node].code < winner.code, winner, losers_[node]);
        } else {
          compare_rows(winner, losers_[node]);
        }
      }
    }
  }

 private:
  static constexpr size_t kColumnBytes = 6;
  static constexpr unsigned kValueBits = 52;
  static constexpr size_t kRankColumns = 2;
  /// Rows that agree this far have the code 0.
  static constexpr size_t kColumns = 4094;

  struct Decoded {
    uint64_t code = 0;
    StoredRow row;
    std::string_view encoded;
  };
  /// Decoding some rows at a time keeps that work out of the chain from one match to the next.
  struct Head {
    std::array<Decoded, 16> rows;
    size_t taken = 0;
    size_t count = 0;

    [[nodiscard]] const Decoded& next() const { return rows[taken]; }
    [[nodiscard]] bool ended() const { return count == 0; }
  };
  static_assert(sizeof(Head) < kTournamentBytesPerRun);
  struct Player {
    uint64_t code = 0;
    size_t run = 0;
  };

  // Returns whether the first row has a code: reading on loses the row before it.
  bool decode_ahead(size_t index) {
    auto& run = runs_[index];
    auto& [rows, taken, count] = heads_[index];
    const StoredRow last = count > 0 ? rows[count - 1].row : StoredRow();
    const bool coded = run.next_buffered(rows[0].row);
    taken = count = 0;
    if (!coded && !run.next(rows[0].row)) return false;
    do {
      rows[count++].encoded = run.encoded();
    } while (count < rows.size() && run.next_buffered(rows[count].row));
    for (size_t i = coded ? 0 : 1; i < count; ++i) {
      rows[i].code = code_of(rows[i].row, first_difference(i == 0 ? last : rows[i - 1].row, rows[i].row));
    }
    return coded;
  }

  static size_t first_difference(const StoredRow& a, const StoredRow& b) {
    if (a.rank != b.rank) return (a.rank ^ b.rank) >> kValueBits != 0 ? 0 : 1;
    const size_t shared = shared_prefix(a.sorted_bytes(), b.sorted_bytes());
    const bool equal = shared == a.sorted_bytes().size() && shared == b.sorted_bytes().size();
    return equal ? kColumns : kRankColumns + shared / kColumnBytes;
  }

  static uint64_t code_of(const StoredRow& row, size_t column) {
    if (column >= kColumns) return 0;
    uint64_t value = column == 0 ? row.rank >> kValueBits : row.rank % (uint64_t{1} << kValueBits);
    if (column >= kRankColumns) {
      const size_t from = (column - kRankColumns) * kColumnBytes;
      const size_t size = std::min(row.sorted_bytes().size() - from, kColumnBytes);
      const uint64_t bytes = __builtin_bswap64(load<uint64_t>(row.sorted_bytes().begin() + from));
      // The size puts a key before the same key with zeros added.
      value = (bytes & ~(UINT64_MAX >> (8 * size))) >> (64 - kValueBits) | size;
    }
    return (kColumns - column) << kValueBits | value;
  }

  // By arithmetic: who wins cannot be predicted.
  static void swap_if(bool swaps, Player& a, Player& b) {
    const uint64_t code = (a.code ^ b.code) & -uint64_t{swaps};
    const size_t run = (a.run ^ b.run) & -size_t{swaps};
    a = {a.code ^ code, a.run ^ run};
    b = {b.code ^ code, b.run ^ run};
  }

  // Puts them in order, and codes the loser against the winner.
  void compare_rows(Player& winner, Player& loser) const {
    if (heads_[winner.run].ended() || heads_[loser.run].ended()) {
      swap_if(!heads_[loser.run].ended(), winner, loser);
      loser.code = UINT64_MAX;
      return;
    }
    const Decoded& a = heads_[winner.run].next();
    const Decoded& b = heads_[loser.run].next();
    const size_t column = first_difference(a.row, b.row);
    const uint64_t a_code = code_of(a.row, column);
    const uint64_t b_code = code_of(b.row, column);
    swap_if(a_code != b_code ? b_code < a_code : b.row < a.row, winner, loser);
    loser.code = std::max(a_code, b_code);
  }

  Runs& runs_;
  std::vector<Head> heads_;
  /// Each node of a binary tree keeps the loser of its match, so a new row plays once on each level.
  std::vector<Player> losers_;
  Player first_winner_;
};

}  // namespace bigset
