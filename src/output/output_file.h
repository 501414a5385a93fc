#pragma once

#include <memory>
#include <string_view>

#include "bigset/job.h"
#include "platform/context.h"

namespace bigset {

/// Where a job's bytes go: `options.path`, compressed if its suffix says so, or else `options.descriptor`.
/// A regular file appears only at `commit`; until then no way of ending leaves anything behind. Not thread-safe.
class OutputFile {
 public:
  /// Sets aside the memory that a compressor needs.
  OutputFile(const OutputOptions& options, Context& context);
  ~OutputFile();

  /// Callers gather their bytes: a plain file gets a system call for each write.
  void write(std::string_view bytes);
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bigset
