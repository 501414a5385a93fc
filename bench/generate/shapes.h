// The kinds of line that the generator can write.
#pragma once

#include <fmt/format.h>

#include <span>
#include <string_view>

#include "draw.h"

namespace bigset::generate {

using Buffer = fmt::memory_buffer;

struct Shape {
  std::string_view name;
  std::string_view description;
  void (*append)(const Record&, Buffer&);  // Appends one line, without its end.
  std::string_view header = {};
};

std::span<const Shape> Shapes();

}  // namespace bigset::generate
