#include "input/pipe.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>

#include "platform/fail.h"

namespace bigset {
namespace {

// The most that a user may ask for by default. The usual 64 KiB would stop the writer several times in each block.
constexpr int kPipeBytes = 1 * kMiB;
constexpr size_t kLeastKept = 16 * kKiB;
constexpr size_t kCopyBytes = 128 * kKiB;
constexpr std::chrono::milliseconds kCancelCheck(50);

}  // namespace

class Pipe::Stream : public ByteStream {
 public:
  /// Without `cancelled` it peeks.
  Stream(Pipe& pipe, const std::atomic<bool>* cancelled) : pipe_(pipe), cancelled_(cancelled) {
    if (pipe.drained_) fail("cannot read {} twice, because it is a pipe", pipe.file_.name());
    pipe.drained_ = cancelled != nullptr;
  }

  std::optional<size_t> read(std::span<char> into, Deadline deadline) override {
    if (cancelled_ == nullptr) {
      if (replayed_ == pipe_.kept_size_ && !pipe_.keep_more(into.size(), deadline)) return std::nullopt;
      return replay(into);
    }
    const auto got = replayed_ < pipe_.kept_size_ ? replay(into) : pipe_.read(into, deadline, cancelled_);
    pipe_.context_.advance(got.value_or(0));
    return got;
  }

 private:
  size_t replay(std::span<char> into) {
    const size_t got = pipe_.kept().copy(into.data(), into.size(), replayed_);
    replayed_ += got;
    return got;
  }

  Pipe& pipe_;
  const std::atomic<bool>* cancelled_;
  size_t replayed_ = 0;
};

Pipe::Pipe(File file, Context& context) : file_(std::move(file)), context_(context) {
  fcntl(file_.descriptor(), F_SETPIPE_SZ, kPipeBytes);
}

Pipe::Pipe(FeedText feed, const std::string& name, Context& context)
    : file_(File::borrow(-1, name)), feed_(std::move(feed)), context_(context) {}

std::unique_ptr<ByteStream> Pipe::peek() { return std::make_unique<Stream>(*this, nullptr); }

std::unique_ptr<ByteStream> Pipe::drain(const std::atomic<bool>& cancelled) {
  return std::make_unique<Stream>(*this, &cancelled);
}

std::optional<size_t> Pipe::read(std::span<char> into, Deadline deadline, const std::atomic<bool>* cancelled) {
  using std::chrono::milliseconds;
  while (!ended_) {
    context_.advance(0);
    if (cancelled != nullptr && *cancelled) fail("cancelled");
    const auto left = std::chrono::ceil<milliseconds>(deadline - std::chrono::steady_clock::now());
    pollfd wanted{file_.descriptor(), POLLIN, 0};
    const int ready =
        feed_ ? 1 : poll(&wanted, 1, static_cast<int>(std::clamp(left, milliseconds(0), kCancelCheck).count()));
    if (ready < 0 && errno != EINTR) fail_errno("read", file_.name());
    if (ready == 0 && left <= kCancelCheck) return std::nullopt;
    if (ready > 0) {
      const size_t got = feed_ ? feed_->read(into) : file_.read_some(into.data(), into.size());
      ended_ = got == 0;
      return got;
    }
  }
  return 0;
}

bool Pipe::keep_more(size_t most, Deadline deadline) {
  if (kept_size_ == kept_.size()) {
    const size_t growth = std::max(kept_size_ / 2, kLeastKept);
    context_.set_aside(growth, "the start of " + file_.name());
    Buffer larger(kept_size_ + growth);
    kept().copy(larger.data(), kept_size_);
    kept_ = std::move(larger);
  }
  const auto got = read({kept_.data() + kept_size_, std::min(most, kept_.size() - kept_size_)}, deadline, nullptr);
  kept_size_ += got.value_or(0);
  return got.has_value();
}

bool Pipe::keep_whole(size_t bytes) {
  while (!ended_ && kept_size_ < bytes) keep_more(bytes - kept_size_, kNoDeadline);
  return ended_;
}

File Pipe::copy_to_temp(const std::string& name) {
  File copy = File::temporary(context_.temp_dir, name);
  const std::atomic<bool> never_cancelled = false;
  Stream stream(*this, &never_cancelled);
  const Buffer chunk(kCopyBytes);
  while (const size_t got = *stream.read({chunk.data(), chunk.size()}, kNoDeadline)) {
    if (context_.take_temp(got) < got) context_.fail_temp_full();
    copy.write({chunk.data(), got});
    context_.temp_written += got;
  }
  return copy;
}

}  // namespace bigset
