#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "keys/source.h"

namespace bigset {

/// Records of one batch that print.
struct Selection {
  const Batch& batch;
  std::span<const uint32_t> rows;
  /// Row i is at `positions[i]`, or if that is null at `first_position + i`.
  uint64_t first_position;
  const uint64_t* positions;
  char op;  ///< Of their `Step`.
  unsigned worker;
  /// Returns once every earlier selection has been taken, and keeps later ones from getting past it.
  const std::function<void()>& wait_turn;

  [[nodiscard]] uint64_t position(uint32_t row) const {
    return positions != nullptr ? positions[row] : first_position + row;
  }
};

/// Where the records that a tally selects go.
class Sink {
 public:
  struct Needs {
    bool records = true;
    bool keys = false;  ///< And states.
    KeyForm form = KeyForm::key;
    bool turns = true;  ///< Otherwise it never calls `wait_turn`, and later selections need not wait for it.
  };

  virtual ~Sink() = default;
  [[nodiscard]] virtual Needs needs() const = 0;
  /// Called on several threads at once.
  virtual void take(const Selection& selection) = 0;
};

}  // namespace bigset
