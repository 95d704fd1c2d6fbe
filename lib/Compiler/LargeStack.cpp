#include "LargeStack.h"

#include "kjit/Sema/Limits.h"

#include <exception>
#include <pthread.h>
#include <system_error>

using namespace kjit;

namespace {

struct Job {
  llvm::function_ref<void()> work;
  std::exception_ptr failure;
};

} // namespace

static void *runJob(void *argument) {
  Job &job = *static_cast<Job *>(argument);
  try {
    job.work();
  } catch (...) {
    job.failure = std::current_exception();
  }
  return nullptr;
}

// std::thread cannot size its stack, and llvm::thread ends the process if it
// cannot start.
void kjit::runOnLargeStack(llvm::function_ref<void()> work) {
  Job job{work};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, sema::limits::stackBytes);
  pthread_t thread{};
  int status = pthread_create(&thread, &attributes, runJob, &job);
  pthread_attr_destroy(&attributes);
  if (status != 0)
    throw std::system_error(status, std::generic_category(),
                            "cannot start the compiler's thread");
  pthread_join(thread, nullptr);
  if (job.failure)
    std::rethrow_exception(job.failure);
}
