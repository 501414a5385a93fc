#pragma once

#include <stdexcept>

namespace bigset {

/// Every failure of a job. `what()` is one sentence for the user, with the file, line and cause where there is one.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace bigset
