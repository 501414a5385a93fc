#pragma once

#include <cstdint>
#include <optional>

#include "commands/run.h"

namespace bigset {

/// `uniq --approx`: one read through a Bloom filter.
void print_new_keys_approximately(Run& run, double rate, std::optional<uint64_t> expected_keys);

}  // namespace bigset
