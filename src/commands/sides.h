#pragma once

#include <cstdint>

#include "engine/plan.h"
#include "keys/inputs.h"

namespace bigset {

/// A plan that leaves, as each key's value, a bit for each input that has the key.
inline Plan plan_sides(Inputs& inputs) {
  Plan plan{.payload = {.value = true}};
  for (size_t input = 0; input < inputs.size(); ++input) {
    plan.steps.push_back({&inputs[input], {.action = Action::mark, .to = uint64_t{1} << input}});
  }
  return plan;
}

constexpr int64_t kOnlyInA = 1;
constexpr int64_t kOnlyInB = 2;

}  // namespace bigset
