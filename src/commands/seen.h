#pragma once

#include <string>

#include "bigset/bigset.h"

namespace bigset {

/// `uniq --seen`.
Report print_unseen_keys(const Job& job, const std::string& set);

}  // namespace bigset
