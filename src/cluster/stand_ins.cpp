#include "cluster/stand_ins.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "cluster/host.h"
#include "platform/fail.h"
#include "platform/file.h"

namespace bigset {
namespace {

// Enough to settle nearly any file, and to find the end of nearly any line.
constexpr uint64_t kFetchBytes = 128 * kKiB;

}  // namespace

StandIns::StandIns(const Manifest& manifest) {
  namespace fs = std::filesystem;
  for (const RemoteFile& file : manifest.files) {
    const auto [entry, added] = by_name_.try_emplace(file.name, fmt::format("input-{}", by_name_.size()), file.size);
    if (!added) continue;
    const std::string& path = entry->second.path;
    File::open(path, O_WRONLY | O_CREAT | O_TRUNC);
    fs::resize_file(path, file.size);
    fs::create_directories(fs::path(file.name).parent_path());
    // The last worker of a job finds the links that the first one made.
    if (!fs::exists(file.name)) fs::create_hard_link(path, file.name);
    fetch_head(file.name, kFetchBytes);
  }
  for (const std::string& input : manifest.inputs) {
    if (!by_name_.contains(input)) fs::create_directories(input);
  }
}

void StandIns::fetch_head(const std::string& name, uint64_t bytes) {
  StandIn& file = by_name_.at(name);
  if (bytes <= file.head_bytes) return;
  const uint64_t end = std::min(std::max(bytes, 2 * file.head_bytes), file.size);
  fetch(name, file.head_bytes, end, file.path);
  file.head_bytes = end;
}

uint64_t StandIns::next_record(const InputFile& file, uint64_t offset, uint64_t limit) const {
  if (offset <= file.first_record()) return std::min(file.first_record(), limit);
  const StandIn& stand_in = by_name_.at(file.name());
  const File local = File::open(stand_in.path, O_RDONLY);
  std::string text;
  for (uint64_t at = offset - 1; at + 1 < limit; at += text.size()) {
    text.resize(std::min(kFetchBytes, limit - at));
    fetch(file.name(), at, at + text.size(), stand_in.path);
    local.read_at(text.data(), text.size(), at);
    if (const size_t found = text.find(file.terminator()); found != std::string::npos) return at + found + 1;
  }
  return limit;
}

uint64_t StandIns::fetch_split(InputFile& file, bool splittable, uint64_t start, uint64_t end) {
  const StandIn& stand_in = by_name_.at(file.name());
  if (!splittable) {
    fetch_head(file.name(), stand_in.size);
    return file.first_record();
  }
  const uint64_t first = std::max(next_record(file, start, end), file.first_record());
  const uint64_t last = first < end ? next_record(file, end, stand_in.size) : first;
  fetch(file.name(), std::max(first, stand_in.head_bytes), last, stand_in.path);
  file.narrow_to(first, last);
  return first;
}

}  // namespace bigset
