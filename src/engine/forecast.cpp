#include "engine/forecast.h"

#include <cmath>
#include <utility>

namespace bigset {

size_t Forecast::at_end(size_t keys, double share) const {
  if (keys == 0) return 0;
  // Of records that draw each of some equally likely keys `draws` times on average, this share is new.
  const auto new_share = [](double draws) { return -std::expm1(-draws) / draws; };
  const auto records = static_cast<double>(records_);
  double too_few = 1e-9;
  double draws = records;
  while (draws > too_few * 1.01) {
    const double middle = std::sqrt(too_few * draws);
    (new_share(middle) * records > static_cast<double>(keys) ? too_few : draws) = middle;
  }
  constexpr double kMargin = 1.1;
  return static_cast<size_t>(kMargin * records / share * new_share(draws / share));
}

size_t Forecast::soon(size_t keys) { return keys + (keys - std::exchange(last_keys_, keys)) / 2 * 3; }

}  // namespace bigset
