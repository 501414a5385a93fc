#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "cluster/roles.h"
#include "cluster/words.h"
#include "platform/fail.h"

namespace bigset {
namespace {

namespace fs = std::filesystem;

// The driver adds this to its exit status, to tell it from a launcher's.
constexpr int kDriverStatus = 10;

std::string find_jar(const fs::path& program) {
  if (const char* named = std::getenv("BIGSET_CLUSTER_JAR")) return named;
  for (const char* directory : {"", "cluster", "../share/bigset"}) {
    const fs::path jar = program.parent_path() / directory / "bigset-cluster.jar";
    if (fs::exists(jar)) return jar;
  }
  fail("cannot find bigset-cluster.jar beside {}; build it with ./dev build --cluster, or set BIGSET_CLUSTER_JAR",
       program.native());
}

Words launcher(const ClusterOptions& options, const std::string& jar) {
  if (options.engine == ClusterEngine::hadoop) return {"hadoop", "jar", jar};
  // The driver starts workers here, and top prints here.
  Words command{"spark-submit", "--deploy-mode", "client", "--class", "bigset.cluster.SparkDriver"};
  for (const auto& [key, value] : options.settings) {
    if (key.starts_with("spark.")) command.insert(command.end(), {"--conf", fmt::format("{}={}", key, value)});
  }
  command.push_back(jar);
  return command;
}

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

int run_to_end(Words command, const fs::path& program) {
  Words environment{"BIGSET=" + program.native()};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("BIGSET=")) environment.emplace_back(*variable);
  }
  pid_t child = 0;
  errno = posix_spawnp(&child, command[0].c_str(), nullptr, nullptr, pointers_to(command).data(),
                       pointers_to(environment).data());
  if (errno == ENOENT) fail("cannot find {} in PATH; run this where the cluster's client is installed", command[0]);
  if (errno != 0) fail_errno("start", command[0]);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail_errno("wait for", command[0]);
  }
  if (WIFSIGNALED(status)) fail("{} was ended by signal {}", command[0], WTERMSIG(status));
  return WEXITSTATUS(status);
}

}  // namespace

ClusterOutcome submit(const ClusterJob& job, std::span<const std::string> arguments) {
  check_options(job);
  const fs::path program = fs::read_symlink("/proc/self/exe");
  Words command = launcher(job.cluster, find_jar(program));
  command.emplace_back("--escaped");
  for (const std::string& argument : arguments) command.push_back(escape_word(argument));
  const int status = run_to_end(command, program);
  if (status < kDriverStatus || status > kDriverStatus + static_cast<int>(ClusterOutcome::failed)) {
    fail("{} ended with status {} before the job did", command[0], status);
  }
  return static_cast<ClusterOutcome>(status - kDriverStatus);
}

}  // namespace bigset
