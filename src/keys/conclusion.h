#pragma once

#include "keys/catalog.h"

namespace bigset {

/// As `Inputs::conclude`.
void conclude_reading(const Catalog& catalog, const Rules& rules, const Context& context);

}  // namespace bigset
