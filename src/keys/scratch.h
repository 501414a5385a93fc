// Memory for keys and rows that are not simply a piece of their block.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <queue>
#include <string_view>
#include <vector>

#include "platform/buffer.h"
#include "platform/bytes.h"
#include "platform/context.h"

namespace bigset {

/// One area of `Context::record_limit` bytes for all readers of a scan. It belongs to whoever has the oldest block,
/// and nobody waits for that reader's turn but readers of later blocks, so waiting for it cannot deadlock.
class SharedScratch {
 public:
  explicit SharedScratch(const Context& context) : context_(context) {}

  /// Waits until every earlier block has been let go.
  const Buffer& borrow(uint64_t block);
  void let_go(uint64_t block);
  void cancel();

 private:
  const Context& context_;
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t oldest_ = 0;
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> let_go_early_;
  bool cancelled_ = false;
  Buffer area_;
};

/// One reader's texts, written one after another in its own area and then in the shared one. The last is the draft,
/// which can still be changed and may move.
class Scratch {
 public:
  Scratch(SharedScratch& shared, const Context& context) : shared_(shared), context_(context) {}
  static size_t own_bytes(const Context& context);

  /// Ends the life of every text. `block` is the one that the reader has.
  void clear(uint64_t block);
  /// Whether this much more fits without a wait for the shared area.
  [[nodiscard]] bool fits_own_area(size_t bytes) const { return !borrowed_ && used() + bytes <= own_bytes(context_); }

  /// The end of the draft, with room for `bytes` and padding. Throws BadRecord if there is no such room.
  char* room(size_t bytes) {
    if (end_ == nullptr || bytes > static_cast<size_t>(limit_ - end_)) move_draft(bytes);
    return end_;
  }
  void extend_to(char* end) { end_ = end; }
  void resize(size_t size) { end_ = draft_ + size; }

  void append(char byte) {
    *room(1) = byte;
    ++end_;
  }
  void append_number(uint32_t number) { end_ = store(room(sizeof number), number); }
  /// `text` is padded, and not part of the draft.
  void append(std::string_view text) { end_ = copy_padded(room(text.size()), text); }

  [[nodiscard]] char* data() const { return draft_; }
  [[nodiscard]] size_t size() const { return end_ - draft_; }
  [[nodiscard]] std::string_view draft() const { return {draft_, size()}; }
  /// Keeps the draft until `clear`, and starts an empty one.
  std::string_view keep() {
    room(0);
    const std::string_view text = draft();
    draft_ = end_;
    return text;
  }

 private:
  [[nodiscard]] size_t used() const { return end_ - own_.data(); }
  void move_draft(size_t more);

  SharedScratch& shared_;
  const Context& context_;
  Buffer own_;
  uint64_t block_ = 0;
  bool borrowed_ = false;
  char* draft_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace bigset
