#include "WorkerPool.h"

#include "kjit/Support/Diagnostics.h"

#include <boost/context/detail/fcontext.hpp>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <pthread.h>
#include <utility>

using namespace kjit;
namespace fcontext = boost::context::detail;

/// Whatever `ulimit -s` says: a kernel's local arrays are on this stack.
static constexpr size_t stackBytes = runtime::workerStackBytes;

/// Waits for about as long as it would take to sleep and be woken.
static bool comesTrueSoon(llvm::function_ref<bool()> condition) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds patience(50);
  if (condition())
    return true;
  for (auto end = Clock::now() + patience; Clock::now() < end;)
    if (condition())
      return true;
  return false;
}

struct WorkerPool::State {
  static constexpr uint64_t oneRunning = uint64_t(1) << 32;
  static constexpr uint64_t freeSeats = oneRunning - 1;

  void startThread();
  void serve();
  bool takeSeat();
  void runJob(InterruptWatch::Action askForCheck);

  std::vector<pthread_t> threads;
  Job job;
  /// How many helpers run the job, and below that how many more may.
  std::atomic<uint64_t> seats = 0;
  std::atomic<bool> stopping = false;

  std::mutex mutex;
  std::condition_variable jobOffered;
  std::condition_variable allDone;
  std::exception_ptr failure;
};

void WorkerPool::State::startThread() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  auto start = [](void *self) -> void * {
    static_cast<State *>(self)->serve();
    return nullptr;
  };
  pthread_t thread{};
  int error = pthread_create(&thread, &attributes, start, this);
  pthread_attr_destroy(&attributes);
  if (error)
    throw Error("out-of-memory"_diag,
                "cannot start a thread for the CPU device: " +
                    std::generic_category().message(error));
  threads.push_back(thread);
}

bool WorkerPool::State::takeSeat() {
  for (uint64_t seen = seats; seen & freeSeats;)
    if (seats.compare_exchange_weak(seen, seen - 1 + oneRunning))
      return true;
  return false;
}

void WorkerPool::State::runJob(InterruptWatch::Action askForCheck) {
  try {
    job(askForCheck);
  } catch (...) {
    std::scoped_lock lock(mutex);
    if (!failure)
      failure = std::current_exception();
  }
}

void WorkerPool::State::serve() {
  while (!stopping) {
    if (comesTrueSoon([&] { return takeSeat(); })) {
      runJob(nullptr);
      if ((seats -= oneRunning) == 0) {
        std::scoped_lock lock(mutex);
        allDone.notify_one();
      }
    } else if (std::unique_lock lock(mutex);
               !stopping && !(seats & freeSeats)) {
      jobOffered.wait(lock);
    }
  }
}

WorkerPool::WorkerPool() : state(std::make_unique<State>()) {}

WorkerPool::~WorkerPool() {
  {
    std::scoped_lock lock(state->mutex);
    state->stopping = true;
  }
  state->jobOffered.notify_all();
  for (pthread_t thread : state->threads)
    pthread_join(thread, nullptr);
}

void WorkerPool::run(unsigned helpers, Job job, InterruptWatch &interrupts) {
  if (!callersStack)
    callersStack.emplace(1, stackBytes);
  state->threads.reserve(helpers);
  while (state->threads.size() < helpers)
    state->startThread();

  state->job = job;
  if (helpers) {
    std::unique_lock lock(state->mutex);
    state->seats = helpers;
    lock.unlock();
    state->jobOffered.notify_all();
  }
  auto start = [](fcontext::transfer_t origin) {
    auto *self = static_cast<State *>(origin.data);
    self->runJob([&] { origin = fcontext::jump_fcontext(origin.fctx, self); });
    fcontext::jump_fcontext(origin.fctx, nullptr);
  };
  fcontext::transfer_t paused{
      fcontext::make_fcontext(callersStack->top(0), stackBytes, start),
      nullptr};
  while ((paused = fcontext::jump_fcontext(paused.fctx, state.get())).data)
    interrupts.check();
  interrupts.stopReminders();

  state->seats &= ~State::freeSeats;
  auto areDone = [&] { return state->seats == 0; };
  if (!comesTrueSoon(areDone)) {
    std::unique_lock lock(state->mutex);
    while (!state->allDone.wait_for(lock, interruptPeriod, areDone)) {
      lock.unlock();
      interrupts.check();
      lock.lock();
    }
  }
  if (std::exception_ptr failure = std::exchange(state->failure, nullptr))
    std::rethrow_exception(failure);
}
