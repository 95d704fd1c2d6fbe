#include "DeviceBase.h"

#include "kjit/Runtime/Kept.h"
#include "kjit/Support/Settings.h"
#include "kjit/Support/Text.h"

#include "llvm/Support/MathExtras.h"

#include <bit>
#include <random>
#include <utility>

using namespace kjit;
using namespace kjit::runtime;

/// What one word of the bitmap stands for.
static constexpr size_t wordBytes = heapUnitBytes * unitsPerWord;
static constexpr size_t mostBytes = heapUnitBytes << handleUnitBits;

static size_t checkedSize(size_t bytes, std::string_view setting) {
  if (bytes == 0 || bytes > mostBytes)
    throw Error("heap-size"_diag, concat(setting, " must be from 1 to ",
                                         mostBytes, " bytes, not ", bytes));
  return llvm::alignTo(bytes, wordBytes);
}

static std::optional<size_t> bytesFromEnvironment() {
  if (std::optional<uint64_t> bytes = settings::heapBytes.read())
    return checkedSize(*bytes, settings::heapBytes.name);
  return std::nullopt;
}

template <typename Field>
void DeviceHeap::set(Field Context::*field, const Field &value) {
  static constexpr Context sample{};
  auto offset = reinterpret_cast<const char *>(&(sample.*field)) -
                reinterpret_cast<const char *>(&sample);
  device.store(device.context.data() + offset, value);
}

size_t DeviceHeap::defaultBytes() const {
  constexpr size_t bytesPerThread = 2048;
  constexpr size_t atLeast = size_t(256) << 20;
  return llvm::alignTo(
      std::max(device.residentThreads() * bytesPerThread, atLeast), wordBytes);
}

void DeviceHeap::takeBlock(size_t bytes) {
  size_t bitmapBytes = bytes / wordBytes * sizeof(U64);
  Buffer fresh = device.memory().allocate(bytes + bitmapBytes);
  std::scoped_lock lock(mutex);
  if (hasBlock)
    return;
  DevicePointer bitmap = fresh.data() + bytes;
  // Not by a fill, which a stream that is capturing would forbid.
  std::vector<std::byte> zeros(std::min(bitmapBytes, size_t(1) << 20));
  for (size_t done = 0; done < bitmapBytes; done += zeros.size())
    device.memory().writeAside(
        bitmap + done,
        std::span(zeros).first(std::min(zeros.size(), bitmapBytes - done)));
  block = fresh;
  current = {reinterpret_cast<char *>(block.data()),
             reinterpret_cast<U64 *>(bitmap), bytes / heapUnitBytes};
  set(&Context::heap, current);
  // So that a handle from another heap is not good in this one.
  set(&Context::lastHandleSerial, U64(std::random_device()()));
  hasBlock = true;
}

bool DeviceHeap::vacate() {
  if (!hasBlock)
    return true;
  device.waitUntilIdle();
  Buffer unused;
  std::scoped_lock lock(mutex);
  if (countBytesInUse())
    return false;
  hasBlock = false;
  current = {};
  set(&Context::heap, current);
  std::swap(unused, block);
  return true;
}

static bool isOutOfMemory(const Error &error) {
  return error.diagnostics().front().name.text == "out-of-memory";
}

[[noreturn]] static void throwNoRoom(const Device &device, size_t bytes) {
  throw Error("heap-size"_diag,
              concat(device.name(), " has no room for a heap of ", bytes,
                     " bytes; choose less with KJIT_HEAP_BYTES or "
                     "cuda.heap.resize"));
}

void DeviceHeap::prepare() {
  if (hasBlock)
    return;
  // The default is only a guess, so a device that is nearly full gets less.
  std::unique_lock lock(mutex);
  bool isChosen = chosenBytes || bytesFromEnvironment();
  lock.unlock();
  constexpr size_t leastDefault = size_t(1) << 20;
  for (size_t bytes = size();; bytes = llvm::alignTo(bytes / 4, wordBytes)) {
    try {
      return takeBlock(bytes);
    } catch (const Error &error) {
      if (!isOutOfMemory(error))
        throw;
      if (isChosen || bytes <= leastDefault)
        throwNoRoom(device, bytes);
    }
  }
}

HeapLayout DeviceHeap::layout() {
  std::scoped_lock lock(mutex);
  return current;
}

size_t DeviceHeap::size() {
  std::scoped_lock lock(mutex);
  if (current.numUnits)
    return current.numUnits * heapUnitBytes;
  return chosenBytes ? *chosenBytes
                     : bytesFromEnvironment().value_or(defaultBytes());
}

void DeviceHeap::resize(size_t bytes) {
  bytes = checkedSize(bytes, "the heap's size");
  bool hadBlock = hasBlock;
  bool changes = hadBlock && bytes != size();
  // The device may not have room for both blocks.
  if (changes && !vacate())
    throw Error("heap-in-use"_diag,
                concat("the heap cannot be resized while ", bytesInUse(),
                       " bytes of it are allocated; release the kept arrays "
                       "and drop their views first"));
  auto choose = [&](std::optional<size_t> chosen) {
    std::scoped_lock lock(mutex);
    return std::exchange(chosenBytes, chosen);
  };
  std::optional<size_t> before = choose(bytes);
  try {
    if (hadBlock)
      prepare();
  } catch (const Error &) {
    choose(before);
    throw;
  }
}

size_t DeviceHeap::bytesInUse() {
  device.waitUntilIdle();
  return countBytesInUse();
}

size_t DeviceHeap::countBytesInUse() {
  std::scoped_lock lock(mutex);
  std::vector<U64> bitmap(current.numUnits / unitsPerWord);
  device.memory().read(std::as_writable_bytes(std::span(bitmap)),
                       reinterpret_cast<DevicePointer>(current.bitmap));
  size_t units = 0;
  for (U64 word : bitmap)
    units += std::popcount(word);
  return units * heapUnitBytes;
}

void DeviceHeap::enableStatistics(bool enabled) {
  device.waitUntilIdle();
  std::scoped_lock lock(mutex);
  set(&Context::countsAllocations, U32(enabled));
  isCounting = enabled;
}

bool DeviceHeap::statisticsEnabled() {
  std::scoped_lock lock(mutex);
  return isCounting;
}

HeapStatistics DeviceHeap::statistics() {
  device.waitUntilIdle();
  HeapCounters counters{};
  device.memory().read(std::as_writable_bytes(std::span(&counters, 1)),
                       device.context.data() + offsetof(Context, counters));
  return {counters.allocations, counters.frees,      counters.liveBytes,
          counters.peakBytes,   counters.ownersMade, counters.ownersDestroyed};
}

void DeviceHeap::resetStatistics() {
  device.waitUntilIdle();
  std::scoped_lock lock(mutex);
  set(&Context::epoch, ++epoch);
  set(&Context::counters, HeapCounters{});
}

void DeviceHeap::failAllocation(uint64_t nth) {
  device.waitUntilIdle();
  set(&Context::allocationsUntilFailure, I64(nth));
}
