#pragma once

#include <cstddef>
#include <cstdint>

namespace bigset {

/// Guesses how many keys a table will come to hold. A wrong guess costs only time.
class Forecast {
 public:
  void count(size_t records) { records_ += records; }

  /// If the `keys` so far came from a `share` of all the records. Too low where some keys are frequent.
  [[nodiscard]] size_t at_end(size_t keys, double share) const;
  /// After half as many records again as there were since the last call.
  size_t soon(size_t keys);

 private:
  uint64_t records_ = 0;
  size_t last_keys_ = 0;
};

}  // namespace bigset
