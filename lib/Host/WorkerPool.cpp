#include "WorkerPool.h"

#include "kjit/Runtime/Cpu.h"
#include "kjit/Support/Diagnostics.h"

#include <condition_variable>
#include <mutex>
#include <pthread.h>
#include <unistd.h>
#include <utility>

using namespace kjit;

/// Whatever `ulimit -s` says: a kernel's local arrays are on this stack.
static constexpr size_t stackBytes = runtime::workerStackBytes;

struct WorkerPool::State {
  pid_t process = getpid();
  std::vector<std::unique_ptr<Worker>> workers;

  std::mutex mutex;
  std::condition_variable allDone;
  const std::function<void(unsigned)> *job = nullptr;
  unsigned running = 0;
  bool stopping = false;
  std::exception_ptr failure;
};

struct WorkerPool::Worker {
  Worker(State &state, unsigned index);
  void serve();

  State &state;
  unsigned index;
  bool hasJob = false;
  std::condition_variable wake;
  pthread_t thread{};
};

WorkerPool::Worker::Worker(State &state, unsigned index)
    : state(state), index(index) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  auto start = [](void *self) -> void * {
    static_cast<Worker *>(self)->serve();
    return nullptr;
  };
  int error = pthread_create(&thread, &attributes, start, this);
  pthread_attr_destroy(&attributes);
  if (error)
    throw Error("out-of-memory"_diag,
                "cannot start a thread for the CPU device: " +
                    std::generic_category().message(error));
}

void WorkerPool::Worker::serve() {
  std::unique_lock lock(state.mutex);
  while (true) {
    wake.wait(lock, [&] { return hasJob || state.stopping; });
    if (!std::exchange(hasJob, false))
      return;
    lock.unlock();
    std::exception_ptr failure;
    try {
      (*state.job)(index);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!state.failure)
      state.failure = std::move(failure);
    if (--state.running == 0)
      state.allDone.notify_one();
  }
}

WorkerPool::WorkerPool() : state(std::make_unique<State>()) {}

WorkerPool::~WorkerPool() {
  forgetThreadsAfterFork();
  {
    std::scoped_lock lock(state->mutex);
    state->stopping = true;
  }
  for (const auto &worker : state->workers) {
    worker->wake.notify_one();
    pthread_join(worker->thread, nullptr);
  }
}

void WorkerPool::forgetThreadsAfterFork() {
  if (state->process == getpid())
    return;
  // Leaked: destroying it would wait for threads that only the parent has.
  [[maybe_unused]] State *inherited = state.release();
  state = std::make_unique<State>();
}

void WorkerPool::run(unsigned count, const std::function<void(unsigned)> &job) {
  forgetThreadsAfterFork();
  auto &workers = state->workers;
  workers.reserve(count);
  while (workers.size() < count)
    workers.push_back(std::make_unique<Worker>(*state, workers.size()));

  std::unique_lock lock(state->mutex);
  state->job = &job;
  state->running = count;
  for (unsigned i = 0; i < count; ++i) {
    workers[i]->hasJob = true;
    workers[i]->wake.notify_one();
  }
  state->allDone.wait(lock, [&] { return state->running == 0; });
  if (std::exception_ptr failure = std::exchange(state->failure, nullptr))
    std::rethrow_exception(failure);
}
