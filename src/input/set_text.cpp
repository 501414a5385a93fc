#include "input/set_text.h"

#include <algorithm>
#include <array>

namespace bigset {
namespace {

// LF is written as this and 'n', and this as itself twice.
constexpr char kEscape = '\x1B';

class SetText final : public ByteStream {
 public:
  SetText(std::unique_ptr<ByteStream> source, const SetHeader& header, const std::string& name)
      : source_(std::move(source)),
        escapes_(header.may_hold_line_ends),
        blocks_(name, header),
        line_(2 * header.longest_key + 1) {
    std::array<char, SetHeader::kBytes> skipped{};
    read_source(skipped.data(), skipped.size());
  }

  std::optional<size_t> read(std::span<char> into, Deadline /*deadline*/) override {
    char* at = into.data();
    char* const end = at + into.size();
    for (;;) {
      const size_t copied = unread_.copy(at, end - at);
      unread_.remove_prefix(copied);
      at += copied;
      for (; unread_.empty(); ++keys_) {
        if (!next_key()) return at - into.data();
        if (escapes_ || blocks_.key().size() + kPadding > static_cast<size_t>(end - at)) {
          unread_ = make_line(blocks_.key());
        } else {
          at = copy_padded(at, blocks_.key());
          *at++ = '\n';
        }
      }
      if (at == end) return into.size();
    }
  }

 private:
  size_t read_source(char* into, size_t size) {
    size_t done = 0;
    while (done < size) {
      const size_t got = source_->read({into + done, size - done}, kNoDeadline).value_or(0);
      if (got == 0) break;
      done += got;
    }
    return done;
  }

  bool next_key() {
    while (blocks_.level() != 0 || !blocks_.next()) {
      if (blocks_.level() == SetBlockHead::kEnd) return false;
      offset_ += blocks_.read(offset_, [this](char* into, size_t size) { return read_source(into, size); });
      if (char more = 0;
          blocks_.level() == SetBlockHead::kEnd && (blocks_.total_keys() != keys_ || read_source(&more, 1) != 0)) {
        blocks_.fail_damaged("it does not end where it should");
      }
    }
    return true;
  }

  std::string_view make_line(std::string_view key) {
    char* at = line_.data();
    for (const char byte : key) {
      if (escapes_ && (byte == '\n' || byte == kEscape)) *at++ = kEscape;
      *at++ = byte == '\n' ? 'n' : byte;
    }
    *at++ = '\n';
    return {line_.data(), at};
  }

  std::unique_ptr<ByteStream> source_;
  bool escapes_;
  SetBlockReader blocks_;
  Buffer line_;
  std::string_view unread_;
  uint64_t offset_ = SetHeader::kBytes;
  uint64_t keys_ = 0;
};

}  // namespace

std::unique_ptr<ByteStream> set_as_text(std::unique_ptr<ByteStream> source, const SetHeader& header,
                                        const std::string& name) {
  return std::make_unique<SetText>(std::move(source), header, name);
}

size_t set_text_memory(const SetHeader& header) {
  return SetBlockReader::memory(header.longest_key) + (header.may_hold_line_ends ? 2 : 1) * header.longest_key;
}

char* unescape_set_line(std::string_view line, char* into) {
  for (const char* at = line.data(); at < line.end(); ++at) {
    const bool escaped = *at == kEscape;
    at += escaped ? 1 : 0;
    *into++ = escaped && *at == 'n' ? '\n' : *at;
  }
  return into;
}

}  // namespace bigset
