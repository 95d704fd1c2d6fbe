#include "LargeStack.h"

#include "kjit/Sema/Limits.h"
#include "kjit/Support/Gates.h"

#include <atomic>
#include <boost/context/fiber.hpp>
#include <exception>
#include <sys/mman.h>
#include <system_error>
#include <utility>

using namespace kjit;
using boost::context::fiber;
using boost::context::stack_context;

namespace {

/// Keeps one stack between compiles, whose top is then already in memory.
struct StackAllocator {
  // Both are multiples of any page size.
  static constexpr size_t guardBytes = size_t(1) << 20;
  static constexpr size_t keptBytes = size_t(1) << 20;
  static constexpr size_t bytes = guardBytes + sema::limits::stackBytes;

  static stack_context allocate() {
    std::byte *start = spare.exchange(nullptr);
    stack_context stack;
    stack.size = bytes;
    stack.sp = (start ? start : map()) + bytes;
    return stack;
  }

  static void deallocate(const stack_context &stack) noexcept {
    std::byte *start = static_cast<std::byte *>(stack.sp) - bytes;
    madvise(start, bytes - keptBytes, MADV_DONTNEED);
    if (std::byte *surplus = spare.exchange(start))
      munmap(surplus, bytes);
  }

private:
  static std::byte *map() {
    void *start =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (start == MAP_FAILED)
      throw std::system_error(errno, std::generic_category(),
                              "cannot map the compiler's stack");
    mprotect(start, guardBytes, PROT_NONE);
    // A huge page would take longer to clear than a small kernel to compile.
    madvise(start, bytes, MADV_NOHUGEPAGE);
    return static_cast<std::byte *>(start);
  }

  static inline std::atomic<std::byte *> spare = nullptr;
};

/// Two stacks of one thread, which take turns.
class Relay {
public:
  Relay() = default;
  Relay(const Relay &) = delete;
  Relay &operator=(const Relay &) = delete;
  ~Relay() { current = outer; }

  void run(Work job) {
    fiber worker(std::allocator_arg, StackAllocator(), [&](fiber &&from) {
      caller = std::move(from);
      attempt(job);
      return std::move(caller);
    });
    while ((worker = std::move(worker).resume()))
      serveRequest();
    rethrowFailure();
  }

  void askCaller(Work work) {
    request = work;
    caller = std::move(caller).resume();
    rethrowFailure();
  }

  static inline thread_local Relay *current = nullptr;

private:
  void attempt(Work work) {
    try {
      work();
    } catch (const std::exception &) {
      failure = std::current_exception();
    }
  }

  /// A callback holds no lock of ours, and may wait for a thread that forks.
  void serveRequest() {
    leaveGate(Gate::Fork);
    attempt(request);
    enterGate(Gate::Fork);
  }

  void rethrowFailure() {
    if (failure)
      std::rethrow_exception(std::exchange(failure, nullptr));
  }

  InsideGate inside{Gate::Fork};
  /// A callback may itself compile.
  Relay *outer = std::exchange(current, this);
  fiber caller;
  Work request;
  std::exception_ptr failure;
};

} // namespace

void kjit::runOnLargeStack(Work work) { Relay().run(work); }

void kjit::runOnCallersStack(Work work) { Relay::current->askCaller(work); }
