#pragma once

#include "bigset/bigset.h"
#include "commands/run.h"

namespace bigset {

/// `diff` where the key is a part of the record, so that a key on both sides may have changed.
DiffCounts diff_records(Run& run, bool once);

}  // namespace bigset
