#pragma once

#include <string>
#include <string_view>

namespace bigset {

/// Writes `bytes` to `path` by the rules of `OutputOptions::path`: whole or not at all. Throws bigset::Error.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace bigset
