#pragma once

#include <string>

#include "bigset/bigset.h"

namespace bigset::cli {

/// An SVG picture of two or three inputs. The numbers carry the sizes; the circles are all alike.
std::string venn_svg(const Overlap& overlap);

}  // namespace bigset::cli
