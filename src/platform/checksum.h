#pragma once

#include <cstdint>
#include <string_view>

namespace bigset {

/// XXH3-64.
uint64_t checksum_of(std::string_view bytes, uint64_t seed);

}  // namespace bigset
