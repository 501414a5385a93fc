#include "output/output_file.h"

#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <unistd.h>
#include <zstd.h>

#include <optional>
#include <random>
#include <tuple>

#include "bigset/write_file.h"
#include "platform/buffer.h"
#include "platform/fail.h"

namespace bigset {
namespace {

namespace fs = std::filesystem;

bool is_in_proc(const fs::path& path) { return path.native().starts_with("/proc/"); }

// The file under any compression: written in place, or staged and renamed.
class Destination {
 public:
  explicit Destination(const OutputOptions& options) {
    if (options.path.empty()) {
      file_ = File::borrow(options.descriptor, options.descriptor == STDOUT_FILENO ? "standard output" : "the output");
    } else {
      open_path(options.path);
    }
    // The usual 64 KiB would have writer and reader take turns. Anything but a pipe refuses, harmlessly.
    fcntl(file_.descriptor(), F_SETPIPE_SZ, kMiB);
  }

  void write(std::string_view bytes) {
    file_.write(bytes);
    unflushed_ += bytes.size();
    if (!staging_ || unflushed_ < kFlushBytes) return;
    // The disk works while the job does, which leaves little for the sync at the end.
    sync_file_range(file_.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
    unflushed_ = 0;
  }

  void commit() {
    if (!staging_) return;
    file_.sync();
    // A link cannot replace a file, so it takes a rename as well.
    if (unnamed_) file_.link(staging_->path());
    staging_->replace_target();
  }

 private:
  static constexpr size_t kFlushBytes = 16 * kMiB;

  void open_path(const std::string& path) {
    const fs::path target = follow_links(path);
    struct stat status{};
    const bool exists = stat(path.c_str(), &status) == 0;
    if (!exists && (errno != ENOENT || path.ends_with('/'))) fail_errno("create", path);
    if (is_in_proc(target) || (exists && !S_ISREG(status.st_mode))) {
      // /dev/stdout may be a file that the shell opened with >>.
      file_ = File::open(path, O_WRONLY | O_NOCTTY | (S_ISREG(status.st_mode) ? O_APPEND : 0));
      return;
    }
    staging_.emplace(target, path);
    const mode_t mode = exists ? 0600 : 0666;
    try {
      unnamed_ = File::can_link();
      if (unnamed_) file_ = File::open(target.parent_path(), O_TMPFILE | O_WRONLY, mode, path);
    } catch (const Error&) {
      unnamed_ = false;  // NFS has no unnamed files. Any other cause is met again below.
    }
    if (!unnamed_) file_ = File::open(staging_->path(), O_CREAT | O_EXCL | O_WRONLY, mode, path);
    staging_->inherit_permissions(file_);
  }

  std::optional<Staging> staging_;
  File file_;
  bool unnamed_ = false;
  size_t unflushed_ = 0;
};

class Compressor {
 public:
  virtual ~Compressor() = default;
  /// `last` ends the stream.
  virtual void compress(std::string_view bytes, bool last, Destination& into) = 0;

 protected:
  static constexpr size_t kPackedBytes = 128 * kKiB;
};

class GzipEncoder final : public Compressor {
 public:
  explicit GzipEncoder(Context& context) {
    context.set_aside(sizeof stream_ + tables_.size() + packed_.size(), "gzip output");
    isal_deflate_init(&stream_);
    stream_.gzip_flag = IGZIP_GZIP;
    stream_.level = 1;
    stream_.level_buf = tables_.data();
    stream_.level_buf_size = ISAL_DEF_LVL1_DEFAULT;
  }

  void compress(std::string_view bytes, bool last, Destination& into) override {
    do {
      const std::string_view piece = bytes.substr(0, INT32_MAX);
      // ISA-L only reads its input, but does not say so in the type.
      stream_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(piece.data()));
      stream_.avail_in = static_cast<uint32_t>(piece.size());
      stream_.end_of_stream = last ? 1 : 0;
      stream_.next_out = reinterpret_cast<uint8_t*>(packed_.data());
      stream_.avail_out = kPackedBytes;
      if (isal_deflate(&stream_) != COMP_OK) fail("gzip compression failed");
      into.write({packed_.data(), kPackedBytes - stream_.avail_out});
      bytes.remove_prefix(piece.size() - stream_.avail_in);
    } while (last ? stream_.internal_state.state != ZSTATE_END : !bytes.empty());
  }

 private:
  isal_zstream stream_{};
  Padded<uint8_t> tables_{ISAL_DEF_LVL1_DEFAULT};
  Buffer packed_{kPackedBytes};
};

class ZstdEncoder final : public Compressor {
 public:
  explicit ZstdEncoder(Context& context) {
    // The default level holds a 2 MiB window, and 1.5 MiB of tables and buffers.
    context.set_aside(4 * kMiB, "zstd output");
    if (!stream_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(stream_.get(), ZSTD_c_checksumFlag, 1);
  }

  void compress(std::string_view bytes, bool last, Destination& into) override {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    size_t held = 0;
    do {
      ZSTD_outBuffer out{packed_.data(), kPackedBytes, 0};
      held = ZSTD_compressStream2(stream_.get(), &out, &in, last ? ZSTD_e_end : ZSTD_e_continue);
      if (ZSTD_isError(held) != 0) fail("zstd compression failed: {}", ZSTD_getErrorName(held));
      into.write({packed_.data(), out.pos});
    } while (last ? held != 0 : in.pos < in.size);
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> stream_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  Buffer packed_{kPackedBytes};
};

bool has_suffix(const fs::path& path, const char* suffix) { return strcasecmp(path.extension().c_str(), suffix) == 0; }

std::unique_ptr<Compressor> compressor_for(const std::string& path, Context& context) {
  if (has_suffix(path, ".gz")) return std::make_unique<GzipEncoder>(context);
  if (has_suffix(path, ".zst")) return std::make_unique<ZstdEncoder>(context);
  return nullptr;
}

}  // namespace

bool is_compressed_output(const std::string& path) { return has_suffix(path, ".gz") || has_suffix(path, ".zst"); }

fs::path follow_links(const std::string& path) {
  constexpr int kMostLinks = 40;
  fs::path target = path;
  std::error_code error;
  for (int links = 0; links <= kMostLinks; ++links) {
    while (!target.has_filename() && target.has_relative_path()) target = target.parent_path();
    target = fs::canonical(target.has_parent_path() ? target.parent_path() : ".", error) / target.filename();
    if (error) fail("cannot create {}: {}", path, error.message());
    const fs::path next = fs::read_symlink(target, error);
    if (error || is_in_proc(target)) return target;
    target = target.parent_path() / next;
  }
  fail("cannot create {}: too many levels of symbolic links", path);
}

Staging::Staging(fs::path target, std::string name) : target_(std::move(target)), name_(std::move(name)) {
  std::random_device random;
  path_ = target_.parent_path() / fmt::format(".bigset-{:08x}{:08x}", random(), random());
}

Staging::~Staging() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void Staging::inherit_permissions(const File& staged) const {
  struct stat old{};
  if (stat(target_.c_str(), &old) != 0) return;
  // Only root may give a file away, but anyone may keep a group of their own.
  std::ignore = fchown(staged.descriptor(), static_cast<uid_t>(-1), old.st_gid);
  std::ignore = fchown(staged.descriptor(), old.st_uid, static_cast<gid_t>(-1));
  // FAT and some network mounts have no modes to keep, and refuse.
  if (fchmod(staged.descriptor(), old.st_mode & ALLPERMS) != 0 && errno != EPERM && errno != ENOTSUP) {
    fail_errno("keep the mode of", name_);
  }
}

void Staging::replace_target() const {
  rename_file(path_, target_, name_);
  // Makes the new name last through a power cut. A drop-box directory cannot be opened for that.
  try {
    File::open(target_.parent_path(), O_RDONLY | O_DIRECTORY).sync();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the old file is gone, so the job has not failed
  }
}

struct OutputFile::State {
  State(const OutputOptions& options, Context& context)
      : compressor(compressor_for(options.path, context)), destination(options) {}

  std::unique_ptr<Compressor> compressor;
  Destination destination;
};

OutputFile::OutputFile(const OutputOptions& options, Context& context)
    : state_(std::make_unique<State>(options, context)) {}

OutputFile::~OutputFile() = default;

void OutputFile::write(std::string_view bytes) {
  if (bytes.empty()) return;
  if (state_->compressor) {
    state_->compressor->compress(bytes, false, state_->destination);
  } else {
    state_->destination.write(bytes);
  }
}

void OutputFile::commit() {
  if (state_->compressor) state_->compressor->compress("", true, state_->destination);
  state_->destination.commit();
}

void write_file(const std::string& path, std::string_view bytes) {
  Job job;
  job.output.path = path;
  Context context(job);
  OutputFile file(job.output, context);
  file.write(bytes);
  file.commit();
}

}  // namespace bigset
