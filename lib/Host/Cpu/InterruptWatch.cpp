#include "InterruptWatch.h"

#include "kjit/Host/Cpu/Interrupts.h"
#include "kjit/Support/Gates.h"

#include <thread>
#include <utility>
#include <vector>

using namespace kjit;

static std::atomic<void (*)()> interruptCheck = nullptr;
static thread_local InterruptWatch::Worker *workerOfThread = nullptr;

void kjit::setInterruptCheck(void (*check)()) { interruptCheck = check; }

void kjit::checkForInterrupt() {
  if (auto *check = interruptCheck.load())
    check();
}

/// Its thread lives for as long as launches keep coming.
struct InterruptWatch::Reminders {
  void add(InterruptWatch &watch) {
    std::scoped_lock lock(mutex);
    if (!periodsLeft)
      std::thread([this] { run(); }).detach();
    periodsLeft = idlePeriods;
    watches.push_back(&watch);
  }

  void remove(InterruptWatch &watch) {
    std::scoped_lock lock(mutex);
    std::erase(watches, &watch);
  }

private:
  static constexpr unsigned idlePeriods = 20;

  void run() {
    while (true) {
      std::this_thread::sleep_for(interruptPeriod);
      std::scoped_lock lock(mutex);
      if (watches.empty() && --periodsLeft == 0)
        return;
      for (InterruptWatch *watch : watches)
        if (std::exchange(watch->hasSeenAPeriodEnd, true))
          watch->attention = 1;
    }
  }

  std::mutex mutex;
  std::vector<InterruptWatch *> watches;
  unsigned periodsLeft = 0;
};

InterruptWatch::InterruptWatch(runtime::U32 *word)
    : attention(word ? *word : ownWord) {
  if (!word || !interruptCheck)
    return;
  static auto &shared = *new PerProcess<Reminders>;
  reminders = &shared.get();
  reminders->add(*this);
}

InterruptWatch::~InterruptWatch() {
  isStopping = false;
  stopReminders();
}

void InterruptWatch::stopReminders() {
  if (reminders)
    std::exchange(reminders, nullptr)->remove(*this);
  attention = isStopping;
}

void InterruptWatch::check() noexcept {
  if (!isStopping) {
    try {
      checkForInterrupt();
      return;
    } catch (const std::exception &) {
      cause = std::current_exception();
      isStopping = true;
    }
  }
  attention = 1;
}

void InterruptWatch::throwIfInterrupted() const {
  if (cause)
    std::rethrow_exception(cause);
}

InterruptWatch::Worker::Worker(InterruptWatch &watch, Action askForCheck,
                               Action leave)
    : watch(watch), askForCheck(askForCheck), leave(leave),
      outer(std::exchange(workerOfThread, this)) {}

InterruptWatch::Worker::~Worker() { workerOfThread = outer; }

void InterruptWatch::Worker::attend() {
  if (askForCheck && !watch.isStopping) {
    watch.attention = 0;
    askForCheck();
  }
  if (watch.isStopping)
    leave();
}

void kjitCpuAttend() { workerOfThread->attend(); }
