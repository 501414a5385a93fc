#pragma once

#include <string>
#include <string_view>

namespace bigset::cli {

/// The page for "man", or the completions for "bash", "zsh" or "fish": all made from the commands and their flags.
std::string generate(std::string_view what);

}  // namespace bigset::cli
