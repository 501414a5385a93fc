#include "sets/set_writer.h"

#include <algorithm>

#include "platform/fail.h"
#include "platform/views.h"

namespace bigset {
namespace {

constexpr size_t kHandOverBytes = 512 * kKiB;
constexpr size_t kWriteBytes = 128 * kKiB;
// Higher levels gain little on blocks this small.
constexpr int kZstdLevel = 1;

size_t blocks_bytes(uint64_t longest_key) { return kHandOverBytes + SetBlockHead::most_plain_bytes(longest_key); }

std::string_view first_key(uint32_t level, std::string_view plain) {
  const char* at = plain.data();
  get_varint(at);
  const uint64_t size = get_varint(at);
  if (level > 0) get_varint(at);
  return {at, size};
}

}  // namespace

void check_set_path(const std::string& path) {
  if (is_compressed_output(path)) fail("a saved set is compressed already; name it with .bset, not as {}", path);
}

SetWriter::SetWriter(OutputFile& file, const SetHeader& header, bool threaded)
    : file_(file),
      threaded_(threaded),
      filling_{Buffer(blocks_bytes(header.longest_key))},
      last_key_(header.longest_key),
      full_{Buffer(blocks_bytes(header.longest_key))},
      stored_(ZSTD_compressBound(SetBlockHead::most_plain_bytes(header.longest_key))),
      unwritten_(header.encode()) {
  if (!zstd_) throw std::bad_alloc();
}

size_t SetWriter::memory(uint64_t longest_key) {
  constexpr size_t kZstdAndIndexBytes = 1 * kMiB;
  return 2 * blocks_bytes(longest_key) + 2 * ZSTD_compressBound(longest_key) + kZstdAndIndexBytes;
}

void SetWriter::add(std::string_view key) {
  const size_t shared = used_ == block_start_ ? 0 : shared_prefix(key, {last_key_.data(), last_size_});
  char* at = put_varint(put_varint(filling_.bytes.data() + used_, shared), key.size() - shared);
  used_ = copy_padded(at, key.substr(shared)) - filling_.bytes.data();
  last_size_ = copy_padded(last_key_.data(), key) - last_key_.data();
  ++keys_;
  if (used_ - block_start_ < SetBlockHead::kFullBytes) return;
  filling_.ends.push_back(block_start_ = used_);
  if (used_ >= kHandOverBytes) hand_over();
}

void SetWriter::hand_over() {
  compressor_.join();
  std::swap(filling_, full_);
  filling_.ends.clear();
  used_ = block_start_ = 0;
  if (threaded_) {
    compressor_.start([this] { write_blocks(full_); });
  } else {
    write_blocks(full_);
  }
}

void SetWriter::write_blocks(const Blocks& blocks) {
  size_t start = 0;
  for (const size_t end : blocks.ends) {
    write_block(0, {blocks.bytes.data() + start, end - start});
    start = end;
  }
}

void SetWriter::write_block(uint32_t level, std::string_view plain) {
  const size_t size =
      ZSTD_compressCCtx(zstd_.get(), stored_.data(), stored_.size(), plain.data(), plain.size(), kZstdLevel);
  if (ZSTD_isError(size) != 0) fail("zstd compression failed: {}", ZSTD_getErrorName(size));
  if (level == indexes_.size()) indexes_.emplace_back();
  Index& index = indexes_[level];
  index.last_child = offset_;
  append_block({level, static_cast<uint32_t>(plain.size())}, {stored_.data(), size});

  const std::string_view key = first_key(level, plain).substr(0, SetBlockHead::kIndexedBytes);
  const size_t shared = index.bytes.empty() ? 0 : std::ranges::mismatch(key, index.last_key).in1 - key.begin();
  std::array<char, 3 * kMaxVarintBytes> numbers{};
  index.bytes.append(numbers.data(),
                     put_varint(put_varint(put_varint(numbers.data(), shared), key.size() - shared), index.last_child));
  index.bytes.append(key.substr(shared));
  index.last_key = key;
  ++index.entries;
  // A look-up decodes an index block to use one entry, so they are kept small.
  if (index.bytes.size() >= SetBlockHead::kFullBytes / 4) write_block(level + 1, std::exchange(index.bytes, {}));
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
  if (used_ > block_start_) filling_.ends.push_back(used_);
  write_blocks(filling_);
  // The root is the only block of its level.
  uint64_t root = 0;
  for (uint32_t level = 0; level < indexes_.size() && root == 0; ++level) {
    if (indexes_[level].entries == 1) {
      root = indexes_[level].last_child;
    } else if (!indexes_[level].bytes.empty()) {
      write_block(level + 1, std::exchange(indexes_[level].bytes, {}));
    }
  }
  std::array<char, SetBlockHead::kEndBytes> end{};
  store(store(end.data(), root), keys_);
  append_block({SetBlockHead::kEnd, SetBlockHead::kEndBytes}, {end.data(), end.size()});
  file_.write(unwritten_);
  return keys_;
}

}  // namespace bigset
