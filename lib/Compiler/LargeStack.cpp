#include "LargeStack.h"

#include "kjit/Sema/Limits.h"

#include <exception>
#include <pthread.h>
#include <semaphore.h>
#include <system_error>
#include <utility>

using namespace kjit;

namespace {

/// Two threads that take turns: one works while the other waits.
class Relay {
public:
  explicit Relay(Work job) : job(job) {
    sem_init(&callersTurn, 0, 0);
    sem_init(&workersTurn, 0, 0);
  }
  Relay(const Relay &) = delete;
  Relay &operator=(const Relay &) = delete;
  ~Relay() {
    sem_destroy(&callersTurn);
    sem_destroy(&workersTurn);
  }

  // std::thread cannot size its stack, and llvm::thread ends the process if it
  // cannot start.
  void run() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, sema::limits::stackBytes);
    pthread_t thread{};
    int status = pthread_create(&thread, &attributes, startWorker, this);
    pthread_attr_destroy(&attributes);
    if (status != 0)
      throw std::system_error(status, std::generic_category(),
                              "cannot start the compiler's thread");
    for (wait(callersTurn); request; wait(callersTurn)) {
      attempt(std::exchange(request, nullptr));
      sem_post(&workersTurn);
    }
    pthread_join(thread, nullptr);
    rethrowFailure();
  }

  void askCaller(Work work) {
    request = work;
    sem_post(&callersTurn);
    wait(workersTurn);
    rethrowFailure();
  }

  /// Set on the worker's thread.
  static inline thread_local Relay *current = nullptr;

private:
  static void *startWorker(void *relay) {
    current = static_cast<Relay *>(relay);
    current->attempt(current->job);
    sem_post(&current->callersTurn);
    return nullptr;
  }

  /// Only a signal makes the wait fail.
  static void wait(sem_t &turn) {
    while (sem_wait(&turn) != 0) {
    }
  }

  void attempt(Work work) {
    try {
      work();
    } catch (const std::exception &) {
      failure = std::current_exception();
    }
  }

  void rethrowFailure() {
    if (failure)
      std::rethrow_exception(std::exchange(failure, nullptr));
  }

  Work job;
  Work request;
  std::exception_ptr failure;
  sem_t callersTurn{};
  sem_t workersTurn{};
};

} // namespace

void kjit::runOnLargeStack(Work work) { Relay(work).run(); }

void kjit::runOnCallersThread(Work work) { Relay::current->askCaller(work); }
