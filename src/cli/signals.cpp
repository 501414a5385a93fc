#include "cli/signals.h"

#include <array>
#include <atomic>
#include <csignal>

namespace bigset::cli {
namespace {

constexpr std::array kEndingSignals{SIGINT, SIGTERM, SIGHUP};

std::atomic<Progress*> running_job = nullptr;
std::atomic<int> caught_signal = 0;

void cancel_job(int number) {
  caught_signal = number;
  running_job.load()->cancel = true;
}

void handle_ending_signals(void (*handler)(int)) {
  for (const int number : kEndingSignals) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    action.sa_handler = handler;
    sigaction(number, &action, nullptr);
  }
}

}  // namespace

CancelOnSignal::CancelOnSignal(Progress& progress) {
  running_job = &progress;
  handle_ending_signals(cancel_job);
}

CancelOnSignal::~CancelOnSignal() {
  handle_ending_signals(SIG_DFL);
  if (caught_signal != 0) std::raise(caught_signal);
}

void reset_write_signals() {
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace bigset::cli
