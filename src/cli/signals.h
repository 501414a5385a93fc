#pragma once

#include "bigset/job.h"

namespace bigset::cli {

/// While this exists, an interrupt, hang-up or termination cancels the job, which then removes what it has written.
/// The destructor ends the process by that signal.
class CancelOnSignal {
 public:
  explicit CancelOnSignal(Progress& progress);
  CancelOnSignal(const CancelOnSignal&) = delete;
  CancelOnSignal& operator=(const CancelOnSignal&) = delete;
  ~CancelOnSignal();
};

/// Makes a closed pipe end the process silently, and a file-size limit an ordinary error, whatever was inherited.
void reset_write_signals();

}  // namespace bigset::cli
