#include "sets/set_writer.h"

#include <algorithm>

#include "platform/fail.h"
#include "platform/views.h"

namespace bigset {
namespace {

constexpr size_t kHandOverBytes = 256 * kKiB;
constexpr size_t kWriteBytes = 128 * kKiB;
// Higher levels gain little on blocks this small.
constexpr int kZstdLevel = 1;

// A shorter one is no cheaper to announce than to spell.
constexpr size_t kLeastTailBytes = 4;

}  // namespace

void check_set_path(const std::string& path) {
  if (is_compressed_output(path)) fail("a saved set is compressed already; name it with .bset, not as {}", path);
}

SetWriter::Blocks::Blocks(uint64_t longest_key)
    : text(kHandOverBytes + SetBlockHead::most_plain_bytes(longest_key)),
      numbers(kHandOverBytes + SetBlockHead::most_plain_bytes(0)) {}

SetWriter::SetWriter(OutputFile& file, const SetHeader& header, bool threaded)
    : file_(file),
      threaded_(threaded),
      filling_(header.longest_key),
      last_key_(header.longest_key),
      full_(header.longest_key),
      stored_(SetBlockHead::most_stored_bytes(header.longest_key)),
      unwritten_(header.encode()) {
  if (!zstd_) throw std::bad_alloc();
}

size_t SetWriter::memory(uint64_t longest_key) {
  constexpr size_t kZstdAndIndexBytes = 1 * kMiB;
  return 4 * kHandOverBytes + 2 * longest_key + 2 * ZSTD_compressBound(longest_key) + kZstdAndIndexBytes;
}

void SetWriter::add(std::string_view key) {
  if (block_keys_++ == 0) first_key_ = key.substr(0, SetBlockHead::kIndexedBytes);
  const std::string_view last(last_key_.data(), last_size_);
  const size_t shared = shared_prefix(key, last);
  const size_t ending =
      shared_suffix(key, last, std::min({key.size() - shared, last.size(), SetBlockHead::kMostTailBytes}));
  const bool same_shape = key.size() == last.size() && ending - tail_ < kLeastTailBytes;
  numbers_ = put_varint(numbers_, 2 * shared + (same_shape ? 0 : 1));
  if (!same_shape) {
    tail_ = ending < kLeastTailBytes ? 0 : ending;
    numbers_ = put_varint(put_varint(numbers_, key.size()), tail_);
  }
  text_ = copy_padded(text_, key.substr(shared, key.size() - shared - tail_));
  last_size_ = copy_padded(last_key_.data(), key) - last_key_.data();

  const size_t bytes = (text_ - text_start_) + (numbers_ - numbers_start_);
  if (bytes < SetBlockHead::kFullBytes && block_keys_ < SetBlockHead::kFullKeys) return;
  end_block();
  const size_t filled = (text_ - filling_.text.data()) + (numbers_ - filling_.numbers.data());
  if (filled >= kHandOverBytes) hand_over();
}

void SetWriter::end_block() {
  numbers_ = store(numbers_, static_cast<uint32_t>(text_ - text_start_));
  filling_.ended.push_back(
      {{std::exchange(text_start_, text_), text_}, {std::exchange(numbers_start_, numbers_), numbers_}, first_key_});
  keys_ += std::exchange(block_keys_, 0);
  last_size_ = tail_ = 0;
}

void SetWriter::hand_over() {
  compressor_.join();
  std::swap(filling_, full_);
  filling_.ended.clear();
  text_ = text_start_ = filling_.text.data();
  numbers_ = numbers_start_ = filling_.numbers.data();
  if (threaded_) {
    compressor_.start([this] { write_blocks(full_); });
  } else {
    write_blocks(full_);
  }
}

void SetWriter::write_blocks(const Blocks& blocks) {
  for (const auto& [text, numbers, first_key] : blocks.ended) write_block(0, {text, numbers}, first_key);
}

void SetWriter::write_index(uint32_t level) {
  Index& index = indexes_[level];
  write_block(level + 1, {index.bytes}, index.first_key);
  index.bytes.clear();
}

void SetWriter::write_block(uint32_t level, std::initializer_list<std::string_view> parts, std::string_view first_key) {
  SetBlockHead head{level};
  size_t size = 0;
  for (const std::string_view part : parts) {
    const size_t added = ZSTD_compressCCtx(zstd_.get(), stored_.data() + size, stored_.size() - size, part.data(),
                                           part.size(), kZstdLevel);
    if (ZSTD_isError(added) != 0) fail("zstd compression failed: {}", ZSTD_getErrorName(added));
    size += added;
    head.plain_bytes += part.size();
  }
  if (level == indexes_.size()) indexes_.emplace_back();
  Index& index = indexes_[level];
  index.last_child = offset_;
  append_block(head, {stored_.data(), size});

  if (index.bytes.empty()) index.first_key = first_key;
  const size_t shared =
      index.bytes.empty() ? 0 : std::ranges::mismatch(first_key, index.last_key).in1 - first_key.begin();
  std::array<char, 3 * kMaxVarintBytes> numbers{};
  index.bytes.append(
      numbers.data(),
      put_varint(put_varint(put_varint(numbers.data(), shared), first_key.size() - shared), index.last_child));
  index.bytes.append(first_key.substr(shared));
  index.last_key = first_key;
  ++index.entries;
  // A look-up decodes an index block to use one entry, so they are kept small.
  if (index.bytes.size() >= SetBlockHead::kFullBytes / 4) write_index(level);
}

void SetWriter::append_block(SetBlockHead head, std::string_view stored) {
  unwritten_ += head.encode(stored, offset_);
  offset_ += SetBlockHead::kBytes + stored.size();
  if (unwritten_.size() + stored.size() < kWriteBytes) {
    unwritten_ += stored;
    return;
  }
  file_.write(unwritten_);
  file_.write(stored);
  unwritten_.clear();
}

uint64_t SetWriter::finish() {
  compressor_.join();
  if (block_keys_ > 0) end_block();
  write_blocks(filling_);
  // The root is the only block of its level.
  uint64_t root = 0;
  for (uint32_t level = 0; level < indexes_.size() && root == 0; ++level) {
    if (indexes_[level].entries == 1) {
      root = indexes_[level].last_child;
    } else if (!indexes_[level].bytes.empty()) {
      write_index(level);
    }
  }
  std::array<char, SetBlockHead::kEndBytes> end{};
  store(store(end.data(), root), keys_);
  append_block({SetBlockHead::kEnd, SetBlockHead::kEndBytes}, {end.data(), end.size()});
  file_.write(unwritten_);
  return keys_;
}

}  // namespace bigset
