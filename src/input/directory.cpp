#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "input/input_file.h"
#include "platform/fail.h"

namespace bigset {
namespace {

class DirectoryWalk {
 public:
  explicit DirectoryWalk(size_t* room) : room_(room) {}

  std::vector<std::string> files;

  // Follows links. Sockets, pipes and devices are not a directory's files.
  void visit(std::string path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) fail_errno("open", path);
    if (!S_ISDIR(status.st_mode)) {
      if (S_ISREG(status.st_mode)) files.push_back(std::move(path));
      return;
    }

    // A link back to a directory that is being walked adds no file.
    const std::pair identity(status.st_dev, status.st_ino);
    if (std::ranges::find(ancestors_, identity) != ancestors_.end()) return;
    ancestors_.push_back(identity);
    for (std::string& child : children(path)) visit(std::move(child));
    ancestors_.pop_back();
  }

 private:
  // Listed before any is visited, so that depth costs no descriptors.
  std::vector<std::string> children(const std::string& directory) {
    std::vector<std::string> paths;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(directory, error); !error && entry != end(entry);
         entry.increment(error)) {
      if (entry->path().filename().native().starts_with('.')) continue;
      take_room(paths.emplace_back(entry->path()), directory);
    }
    if (error) fail("cannot list {}: {}", directory, error.message());
    return paths;
  }

  void take_room(const std::string& path, const std::string& directory) {
    if (room_ == nullptr) return;
    // It is in two lists, and the heap rounds it up.
    const size_t bytes = 2 * sizeof(std::string) + path.size() + 16;
    if (bytes > *room_) {
      fail("the list of files in {} does not fit in --memory; allow about {} bytes for each file", directory,
           4 * bytes);
    }
    *room_ -= bytes;
  }

  size_t* room_;
  std::vector<std::pair<dev_t, ino_t>> ancestors_;
};

}  // namespace

std::vector<std::string> files_of(const std::string& path, size_t* room) {
  std::error_code reported_when_opened;
  if (path == "-" || !std::filesystem::is_directory(path, reported_when_opened)) return {path};
  DirectoryWalk walk(room);
  walk.visit(path);
  std::ranges::sort(walk.files);
  return std::move(walk.files);
}

}  // namespace bigset
