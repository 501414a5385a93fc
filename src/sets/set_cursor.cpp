#include "sets/set_cursor.h"

#include <algorithm>
#include <array>

namespace bigset {
namespace {

SetHeader header_that_fits(const File& file, const Context& context) {
  const SetHeader header = SetCursor::read_header(file);
  header.must_fit(file.name(), context.record_limit);
  return header;
}

}  // namespace

SetHeader SetCursor::read_header(const File& file) {
  std::array<char, SetHeader::kBytes> bytes{};
  return SetHeader::decode({bytes.data(), file.read_at(bytes.data(), bytes.size(), 0)}, file.name());
}

SetCursor::SetCursor(const File& file, Context& context)
    : file_(file),
      context_(context),
      keys_(file.name(), header_that_fits(file, context)),
      index_(file.name(), {.longest_key = SetBlockHead::kIndexedBytes}) {
  constexpr uint64_t kLastBytes = SetBlockHead::kBytes + SetBlockHead::kEndBytes;
  read_block(index_, std::max<uint64_t>(file.status().st_size, SetHeader::kBytes + kLastBytes) - kLastBytes);
  if (index_.level() != SetBlockHead::kEnd) index_.fail_damaged("it is cut short");
  root_offset_ = index_.root_offset();
  enter_block(SetHeader::kBytes);
  // A set of one block has no index: its root is that block.
  if (root_offset_ > SetHeader::kBytes) {
    read_block(index_, root_offset_);
    path_.resize(std::min<uint32_t>(index_.level(), 64));
  }
}

size_t SetCursor::read_block(SetBlockReader& reader, uint64_t offset) const {
  return reader.read(offset, [&, at = offset](char* into, size_t size) mutable {
    return file_.read_at(into, size, std::exchange(at, at + size));
  });
}

void SetCursor::enter_block(uint64_t offset) {
  context_.advance(offset - offset_);
  for (offset_ = offset;; offset_ = next_offset_) {
    next_offset_ = offset_ + read_block(keys_, offset_);
    at_end_ = keys_.level() == SetBlockHead::kEnd;
    if (at_end_ || (keys_.level() == 0 && keys_.next())) return;
  }
}

// The last block that is sure to start below `key`, or else the first.
uint64_t SetCursor::block_for(std::string_view key) {
  key = key.substr(0, SetBlockHead::kIndexedBytes);
  uint64_t offset = root_offset_;
  for (IndexBlock& block : path_) {
    if (block.entries.empty() || block.offset != offset) {
      read_block(index_, offset);
      block.offset = offset;
      block.entries.clear();
      while (index_.next()) block.entries.push_back({std::string(index_.key()), index_.child_offset()});
      if (block.entries.empty()) index_.fail_damaged("an index is empty");
    }
    const auto after = std::ranges::lower_bound(block.entries, key, {},
                                                [](const Entry& entry) { return std::string_view(entry.key); });
    offset = (after == block.entries.begin() ? after : after - 1)->offset;
  }
  return offset;
}

bool SetCursor::seek(std::string_view key) {
  // Stepping is cheaper than the index when the keys sought are close together.
  constexpr int kStepsBeforeIndex = 8;
  for (int steps = 0; !at_end_; ++steps) {
    if (const int sign = keys_.key().compare(key); sign >= 0) return sign == 0;
    if (const uint64_t offset = steps == kStepsBeforeIndex ? block_for(key) : 0; offset > offset_) {
      enter_block(offset);
    } else {
      next();
    }
  }
  return false;
}

}  // namespace bigset
