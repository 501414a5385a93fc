// The one seam for file I/O. Every call retries interruptions, and throws an Error that names the file.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace bigset {

class File {
 public:
  File() = default;
  /// `flags` and `mode` are those of open(2). Messages call the file `name`, or `path` if that is empty.
  static File open(const std::string& path, int flags, mode_t mode = 0666, std::string name = {});
  /// A file that has no name in `directory`, so that no way of ending can leave it behind.
  static File temporary(const std::string& directory, const std::string& name = {});
  /// Uses a descriptor that stays open afterwards.
  static File borrow(int descriptor, std::string name);

  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] struct stat status() const;

  /// What is there now, up to `size` bytes; 0 at the end.
  size_t read_some(char* into, size_t size) const;
  /// Fewer than `size` bytes only at the end of the file.
  size_t read_at(char* into, size_t size, uint64_t offset) const;
  void write(std::string_view bytes) const;
  void write_at(std::string_view bytes, uint64_t offset) const;
  void sync() const;
  /// Gives a name to a file opened with O_TMPFILE, which works only if `can_link`.
  void link(const std::string& path) const;
  static bool can_link();

 private:
  File(int descriptor, std::string name, bool owned) : descriptor_(descriptor), owned_(owned), name_(std::move(name)) {}

  int descriptor_ = -1;
  bool owned_ = false;
  std::string name_;
};

/// Replaces `to` in one step. Messages call it `name`.
void rename_file(const std::string& from, const std::string& to, std::string_view name);

}  // namespace bigset
