#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "bigset/job.h"

namespace bigset {

/// A caller's records as text, each followed by the terminator.
class FeedText {
 public:
  FeedText(const Feed& feed, std::string name, char terminator)
      : feed_(feed), name_(std::move(name)), terminator_(terminator) {}

  /// 0 at the end.
  size_t read(std::span<char> into);

 private:
  const Feed& feed_;
  std::string name_;
  char terminator_;
  std::span<const std::string_view> unread_;
  size_t read_of_first_ = 0;
  uint64_t records_read_ = 0;
};

}  // namespace bigset
