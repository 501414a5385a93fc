#include "cluster/block.h"

#include <fcntl.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "platform/fail.h"

namespace bigset {
namespace {

uint64_t checksum_of(BlockHeader header, std::initializer_list<std::string_view> body) {
  header.checksum = 0;
  XXH3_state_t state;
  XXH3_64bits_reset(&state);
  XXH3_64bits_update(&state, &header, sizeof header);
  for (const std::string_view piece : body) XXH3_64bits_update(&state, piece.data(), piece.size());
  return XXH3_64bits_digest(&state);
}

}  // namespace

void fail_damaged_block(uint64_t offset) { fail("a block was damaged in the shuffle, at byte {}", offset); }

void write_block(const File& to, BlockHeader header, std::initializer_list<std::string_view> body) {
  size_t size = sizeof header;
  for (const std::string_view piece : body) size += piece.size();
  if (size > INT32_MAX) fail("a record and its key take {}, which is more than the JVM can hold", size_text(size));
  header.size = size;
  if (header.plain_size == 0) header.plain_size = header.body_size();
  header.checksum = checksum_of(header, body);
  to.write(bytes_of_value(header));
  for (const std::string_view piece : body) to.write(piece);
}

BlockFile::BlockFile(const std::string& path) : file_(File::open(path, O_RDONLY)) {
  const uint64_t size = file_.status().st_size;
  for (Entry entry{}; entry.offset < size; entry.offset += entry.header.size) {
    BlockHeader& header = entry.header;
    if (file_.read_at(reinterpret_cast<char*>(&header), sizeof header, entry.offset) < sizeof header ||
        header.size < sizeof header || header.size > size - entry.offset || header.body_size() > header.plain_size) {
      fail_damaged_block(entry.offset);
    }
    (header.has_rows() ? rows_ : summaries_).push_back(entry);
  }
  for (std::vector<Entry>* entries : {&rows_, &summaries_}) {
    std::ranges::sort(*entries, {}, [](const Entry& entry) { return entry.header.origin; });
  }
}

std::string_view BlockFile::read(const Entry& entry, char* into) const {
  const std::string_view body(into, file_.read_at(into, entry.header.body_size(), entry.offset + sizeof(BlockHeader)));
  if (checksum_of(entry.header, {body}) != entry.header.checksum) fail_damaged_block(entry.offset);
  return body;
}

}  // namespace bigset
