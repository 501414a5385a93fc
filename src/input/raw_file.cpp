#include "input/raw_file.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>
#include <set>

#include "input/pipe.h"
#include "platform/fail.h"

namespace bigset {
namespace {

constexpr size_t kSmallPipeBytes = 256 * kKiB;
constexpr size_t kFingerprintBytes = 4 * kKiB;

// Two readers of one pipe would each get a part of it. Pipes belong to the process, and so does this record of them.
class SoleUse {
 public:
  SoleUse(const struct stat& status, const std::string& name) : identity_(status.st_dev, status.st_ino) {
    const std::scoped_lock lock(mutex);
    if (!in_use.insert(identity_).second) {
      fail("{} is given as an input twice, but can be read only once; save it to a file and name that", name);
    }
  }
  SoleUse(const SoleUse&) = delete;
  SoleUse& operator=(const SoleUse&) = delete;
  ~SoleUse() {
    const std::scoped_lock lock(mutex);
    in_use.erase(identity_);
  }

 private:
  static inline std::mutex mutex;
  static inline std::set<std::pair<dev_t, ino_t>> in_use;
  std::pair<dev_t, ino_t> identity_;
};

class FileStream : public ByteStream {
 public:
  /// Without `cancelled` it peeks.
  FileStream(const RawFile& raw, const std::atomic<bool>* cancelled)
      : name_(raw.name()), reader_(raw), context_(raw.context()), cancelled_(cancelled) {}

  std::optional<size_t> read(std::span<char> into, Deadline /*deadline*/) override {
    if (cancelled_ != nullptr && *cancelled_) fail("cancelled");
    if (cancelled_ == nullptr && context_.before_peek) context_.before_peek(name_, offset_ + into.size());
    const size_t got = reader_.read_at(into, offset_);
    offset_ += got;
    context_.advance(cancelled_ != nullptr ? got : 0);
    return got;
  }

 private:
  const std::string& name_;
  RawFile::Reader reader_;
  Context& context_;
  const std::atomic<bool>* cancelled_;
  uint64_t offset_ = 0;
};

bool names_standard_input(const std::string& path) {
  return path == "-" || path == "/dev/stdin" || path == "/dev/fd/0";
}

// Opening a FIFO would wait for its writer where nothing could cancel it.
File open_without_waiting(const std::string& path) {
  std::error_code reported_when_opened;
  return File::open(path,
                    O_RDONLY | O_NOCTTY | (std::filesystem::is_fifo(path, reported_when_opened) ? O_NONBLOCK : 0));
}

// Files in /proc claim to be empty, and those in /sys to fill a page.
bool has_true_size(const File& file, const struct stat& status) {
  if (!S_ISREG(status.st_mode)) return false;
  if (status.st_blocks != 0) return true;
  char byte = 0;
  return status.st_size == 0 ? file.read_at(&byte, 1, 0) == 0 : file.read_at(&byte, 1, status.st_size - 1) == 1;
}

}  // namespace

struct RawFile::Held {
  std::optional<SoleUse> sole_use;
  std::optional<Pipe> pipe;
  bool rereadable = false;
  // Standard input from a file, or the copy of a pipe. With neither, the bytes are what the pipe has kept.
  std::optional<File> file;
  uint64_t origin = 0;
};

RawFile::RawFile(const std::string& path, Context& context) : context_(&context) {
  const bool standard_input = names_standard_input(path);
  File file = standard_input ? File::borrow(STDIN_FILENO, "standard input") : open_without_waiting(path);
  name_ = std::string(file.name());
  const struct stat status = file.status();
  const bool sized = has_true_size(file, status);
  if (standard_input || !sized) held_ = std::make_unique<Held>();
  if (standard_input || S_ISFIFO(status.st_mode)) held_->sole_use.emplace(status, name_);
  if (!sized) {
    held_->pipe.emplace(std::move(file), context);
    return;
  }
  if (standard_input) {
    // Take the rest of it, as reading would have.
    held_->origin = std::clamp<off_t>(lseek(STDIN_FILENO, 0, SEEK_CUR), 0, status.st_size);
    lseek(STDIN_FILENO, status.st_size, SEEK_SET);
    held_->rereadable = true;
  }
  size_ = status.st_size - origin();
  fingerprint_ = fingerprint(file, status);
  if (standard_input) held_->file = std::move(file);
}

RawFile::RawFile(FeedText feed, const std::string& name, Context& context)
    : name_(name), context_(&context), held_(std::make_unique<Held>()) {
  held_->pipe.emplace(std::move(feed), name, context);
}

RawFile::RawFile(RawFile&&) noexcept = default;
RawFile::~RawFile() = default;

std::optional<uint64_t> RawFile::size() const {
  return held_ && !held_->rereadable ? std::nullopt : std::optional(size_);
}

void RawFile::end_at(uint64_t size) {
  size_ = size;
  const File file = File::open(name_, O_RDONLY);
  fingerprint_ = fingerprint(file, file.status());
}

uint64_t RawFile::origin() const { return held_ ? held_->origin : 0; }

// Appending leaves this as it is. A log that was emptied and has grown again keeps its inode, but not its start.
uint64_t RawFile::fingerprint(const File& file, const struct stat& status) const {
  std::array<char, kFingerprintBytes> start;
  const size_t got = file.read_at(start.data(), std::min<uint64_t>(start.size(), size_), origin());
  return XXH3_64bits_withSeed(start.data(), got, status.st_ino);
}

void RawFile::make_rereadable(bool only_if_small) {
  if (size()) return;
  if (held_->pipe->keep_whole(kSmallPipeBytes)) {
    size_ = held_->pipe->kept().size();
  } else if (only_if_small) {
    return;
  } else {
    held_->file = held_->pipe->copy_to_temp();
    const struct stat status = held_->file->status();
    size_ = status.st_size;
    fingerprint_ = fingerprint(*held_->file, status);
  }
  held_->rereadable = true;
}

std::unique_ptr<ByteStream> RawFile::peek() {
  return size() ? std::make_unique<FileStream>(*this, nullptr) : held_->pipe->peek();
}

std::unique_ptr<ByteStream> RawFile::scan(const std::atomic<bool>& cancelled) {
  return size() ? std::make_unique<FileStream>(*this, &cancelled) : held_->pipe->drain(cancelled);
}

RawFile::Reader::Reader(const RawFile& raw) : raw_(raw) {
  if (raw.held_ && !raw.held_->file) return;
  file_ = raw.held_ ? File::borrow(raw.held_->file->descriptor(), raw.name_) : File::open(raw.name_, O_RDONLY);
  check_unchanged();
}

size_t RawFile::Reader::read_at(std::span<char> into, uint64_t offset) const {
  const size_t wanted = std::min<uint64_t>(into.size(), raw_.size_ - offset);
  if (file_.descriptor() < 0) return raw_.held_->pipe->kept().copy(into.data(), wanted, offset);
  if (file_.read_at(into.data(), wanted, raw_.origin() + offset) < wanted) {
    fail("{} shrank while it was being read; run on a copy of it", raw_.name_);
  }
  if (offset != 0 && wanted != 0 && offset + wanted == raw_.size_) check_unchanged();
  return wanted;
}

void RawFile::Reader::check_unchanged() const {
  const struct stat status = file_.status();
  const bool shrank = static_cast<uint64_t>(status.st_size) < raw_.origin() + raw_.size_;
  if (shrank || raw_.fingerprint(file_, status) != raw_.fingerprint_) {
    fail("{} {} while it was being read; run on a copy of it", raw_.name_,
         shrank ? "shrank" : "was replaced or changed");
  }
}

}  // namespace bigset
