#include "FiberStacks.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include <fstream>
#include <sys/mman.h>

using namespace kjit;

// Both are multiples of any page size.
static constexpr size_t guardBytes = size_t(64) << 10;
static constexpr size_t staggerBytes = size_t(64) << 10;

size_t FiberStacks::budget() {
  static const size_t mappings = [] {
    size_t limit = 0;
    std::ifstream("/proc/sys/vm/max_map_count") >> limit;
    constexpr size_t usualLimit = 65530;
    return limit ? limit : usualLimit;
  }();
  return mappings / 4;
}

FiberStacks::FiberStacks(size_t count, size_t usableBytes)
    : count(count), slotBytes(guardBytes + usableBytes + staggerBytes) {
  auto fail = [&] {
    std::string cause = std::generic_category().message(errno);
    throw Error("out-of-memory"_diag,
                concat("cannot map stacks for a block of ", count, " threads: ",
                       cause, "; use smaller blocks, or raise `ulimit -v`"));
  };
  size_t bytes = count * slotBytes;
  void *start =
      mmap(nullptr, bytes, PROT_NONE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (start == MAP_FAILED)
    fail();
  memory.reset(static_cast<std::byte *>(start),
               [bytes](std::byte *mapped) { munmap(mapped, bytes); });
  for (size_t i = 0; i < count; ++i)
    if (mprotect(memory.get() + i * slotBytes + guardBytes,
                 slotBytes - guardBytes, PROT_READ | PROT_WRITE) != 0)
      fail();
}

void *FiberStacks::top(size_t index) const {
  // Tops at one offset in their slots would all share a few cache sets.
  constexpr size_t step = 5 * 64;
  return memory.get() + (index + 1) * slotBytes - index * step % staggerBytes;
}

std::shared_ptr<const FiberStacks> StackPool::borrow(size_t count) {
  std::unique_lock lock(mutex);
  if (lentStacks && lentStacks + count > FiberStacks::budget())
    return nullptr;
  if (!spare.contains(count)) {
    if (lentStacks + spareStacks + count > FiberStacks::budget()) {
      spare.clear();
      spareStacks = 0;
    }
    spare.emplace(count, FiberStacks(count));
    spareStacks += count;
  }
  auto node = spare.extract(count);
  spareStacks -= count;
  lentStacks += count;
  lock.unlock();
  const FiberStacks *stacks = &node.mapped();
  return {stacks, [this, count, node = std::move(node)](const auto *) mutable {
            std::scoped_lock returning(mutex);
            spare.insert(std::move(node));
            spareStacks += count;
            lentStacks -= count;
          }};
}
