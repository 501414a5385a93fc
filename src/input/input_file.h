#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/context.h"

namespace bigset {

/// The files of one input: itself, or for a directory its files, recursively, in byte order of path, without dot-files.
std::vector<std::string> files_of(const std::string& path);

struct TextOptions {
  std::string encoding;  ///< Empty: bytes as they are, unless a mark says UTF-16.
  bool raw = false;
  bool zero_terminated = false;
  /// Plain `uniq`: do not wait for a slow pipe to give a full head.
  bool prompt = false;
};

/// Where a file's records start and how they end.
struct Framing {
  uint64_t skip_bytes = 0;  ///< Of decoded text, such as title rows and the header.
  /// If set, the text is CSV with this separator, and a line end inside quotes ends no record.
  std::optional<std::string> csv_separator;
};

/// One file or pipe as text: decompressed, decoded to UTF-8, and without its byte-order mark.
/// A regular file holds no descriptor or buffer between uses, so there may be any number.
/// The constructor refuses standard input, or a pipe, that another InputFile has.
class InputFile {
 public:
  InputFile(const std::string& path, const TextOptions& options, Context& context);
  InputFile(InputFile&&) noexcept;
  ~InputFile();

  /// For messages: the path, or "standard input".
  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] bool is_pipe() const;
  /// Whether it is neither a pipe, compressed nor transcoded, so that a second read is cheap.
  [[nodiscard]] bool is_plain() const;
  /// The length on disk when first seen; none for a pipe.
  [[nodiscard]] std::optional<uint64_t> size() const;
  /// '\n' (which a '\r' may precede, unless raw), '\r' or NUL.
  [[nodiscard]] char terminator() const;
  /// The same if the text is CSV, where an LF inside quotes does not count. With no `separator`, any usual one.
  /// `set_framing` with a CSV separator makes this the `terminator()`.
  [[nodiscard]] char csv_terminator(std::optional<std::string_view> separator = {});

  /// The start of the text: `bytes` of it, or all if it is shorter. Call it before any scan.
  [[nodiscard]] std::string head(size_t bytes);
  void set_framing(Framing framing);
  /// Copies a pipe aside, so that it can be scanned more than once.
  void make_rereadable();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bigset
