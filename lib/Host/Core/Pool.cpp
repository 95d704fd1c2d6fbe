// Small requests share chunks, best fit first. A large one has a chunk to
// itself, so that a small block never pins much memory.

#include "Pool.h"

#include "kjit/Support/Diagnostics.h"

#include "llvm/Support/MathExtras.h"

#include <list>
#include <map>
#include <set>

using namespace kjit;

/// The driver maps memory in pages of this size.
static constexpr size_t pageBytes = size_t(2) << 20;
static constexpr size_t largestShared = pageBytes / 2;
/// Other libraries need the device's memory too.
static constexpr size_t mostIdleBytes = size_t(512) << 20;

namespace {
class Pool final : public MemoryResource {
public:
  Pool(std::shared_ptr<MemoryResource> upstream,
       std::function<std::unique_ptr<Event>()> createEvent)
      : upstream(std::move(upstream)), createEvent(std::move(createEvent)) {}
  Pool(const Pool &) = delete;
  ~Pool() override;

  DevicePointer allocate(size_t bytes, StreamHandle stream) override;
  void deallocate(DevicePointer address, size_t bytes,
                  StreamHandle stream) noexcept override;
  void trim() override;

private:
  struct Block {
    size_t size;
    DevicePointer chunk;
    bool isFree = false;
  };
  /// A block that work before `done` may still use.
  struct Pending {
    DevicePointer address;
    StreamHandle stream;
    std::unique_ptr<Event> done;
  };
  using BySize = std::set<std::pair<size_t, DevicePointer>>;
  using Blocks = std::map<DevicePointer, Block>;

  static bool suits(size_t size, size_t request) {
    return size >= request && size - request <= request / 4;
  }

  DevicePointer takeFree(size_t size);
  DevicePointer takePending(size_t size, StreamHandle stream);
  DevicePointer takeNew(size_t size, StreamHandle stream);
  DevicePointer split(Blocks::iterator block, size_t size);
  void markFree(DevicePointer address);
  void collect(bool waits);
  void releaseIdle(size_t bytesToKeep);

  std::shared_ptr<MemoryResource> upstream;
  std::function<std::unique_ptr<Event>()> createEvent;

  ForkSafeMutex mutex;
  std::map<DevicePointer, size_t> chunks;
  Blocks blocks;
  /// Free parts of chunks that are in use.
  BySize gaps;
  /// Chunks that are wholly free.
  BySize idle;
  size_t idleBytes = 0;
  std::list<Pending> pending;
};
} // namespace

Pool::~Pool() {
  try {
    collect(/*waits=*/true);
  } catch (const Error &) {
    // No work runs in a context that is broken or gone.
    pending.clear();
  }
  for (auto [address, size] : chunks)
    upstream->deallocate(address, size, 0);
}

DevicePointer Pool::split(Blocks::iterator block, size_t size) {
  auto &[address, whole] = *block;
  whole.isFree = false;
  if (size <= largestShared && whole.size > size) {
    blocks[address + size] = {whole.size - size, whole.chunk, true};
    gaps.emplace(whole.size - size, address + size);
    whole.size = size;
  }
  return address;
}

DevicePointer Pool::takeFree(size_t size) {
  if (auto gap = gaps.lower_bound({size, 0});
      size <= largestShared && gap != gaps.end())
    return split(blocks.find(gaps.extract(gap).value().second), size);

  auto chunk = idle.lower_bound({size, 0});
  if (chunk == idle.end() ||
      (chunk->first > pageBytes && !suits(chunk->first, size)))
    return 0;
  idleBytes -= chunk->first;
  return split(blocks.find(idle.extract(chunk).value().second), size);
}

DevicePointer Pool::takePending(size_t size, StreamHandle stream) {
  auto found = std::ranges::find_if(pending, [&](const Pending &block) {
    return isSameStream(block.stream, stream) &&
           suits(blocks.at(block.address).size, size);
  });
  if (found == pending.end())
    return 0;
  // One handle may stand for two streams: on two threads, or one after the
  // other.
  found->done->delay(stream);
  DevicePointer address = found->address;
  pending.erase(found);
  return address;
}

DevicePointer Pool::takeNew(size_t size, StreamHandle stream) {
  size_t chunkSize = std::max(size, pageBytes);
  DevicePointer chunk = upstream->allocate(chunkSize, stream);
  if (!chunk)
    return 0;
  try {
    // Other streams will get parts of it.
    if (!upstream->isSynchronous()) {
      std::unique_ptr<Event> ready = createEvent();
      ready->record(stream);
      ready->wait();
    }
  } catch (const Error &) {
    upstream->deallocate(chunk, chunkSize, stream);
    throw;
  }
  chunks[chunk] = chunkSize;
  return split(blocks.emplace(chunk, Block{chunkSize, chunk}).first, size);
}

void Pool::markFree(DevicePointer address) {
  auto block = blocks.find(address);
  auto joinsWith = [&](Blocks::iterator other) {
    return other->second.isFree && other->second.chunk == block->second.chunk &&
           gaps.erase({other->second.size, other->first});
  };
  auto absorbNext = [&] {
    block->second.size += blocks.extract(std::next(block)).mapped().size;
  };
  if (std::next(block) != blocks.end() && joinsWith(std::next(block)))
    absorbNext();
  if (block != blocks.begin() && joinsWith(std::prev(block))) {
    --block;
    absorbNext();
  }

  auto &[start, joined] = *block;
  joined.isFree = true;
  if (joined.size < chunks.at(joined.chunk)) {
    gaps.emplace(joined.size, start);
    return;
  }
  idle.emplace(joined.size, start);
  idleBytes += joined.size;
}

void Pool::collect(bool waits) {
  // A stream finishes its work in order.
  std::set<StreamHandle> busy;
  for (auto block = pending.begin(); block != pending.end();) {
    if (waits) {
      block->done->wait();
    } else if (busy.contains(block->stream) || !block->done->isDone()) {
      busy.insert(block++->stream);
      continue;
    }
    markFree(block->address);
    block = pending.erase(block);
  }
}

void Pool::releaseIdle(size_t bytesToKeep) {
  while (idleBytes > bytesToKeep) {
    auto [size, chunk] = idle.extract(std::prev(idle.end())).value();
    idleBytes -= size;
    blocks.erase(chunk);
    chunks.erase(chunk);
    upstream->deallocate(chunk, size, 0);
  }
}

DevicePointer Pool::allocate(size_t bytes, StreamHandle stream) {
  if (bytes > SIZE_MAX - pageBytes)
    return 0;
  size_t size =
      llvm::alignTo(bytes, bytes <= largestShared ? alignment : pageBytes);
  std::scoped_lock lock(mutex);
  collect(/*waits=*/false);
  DevicePointer address = takeFree(size);
  if (!address)
    address = takePending(size, stream);
  if (!address)
    address = takeNew(size, stream);
  if (!address) {
    collect(/*waits=*/true);
    address = takeFree(size);
  }
  if (!address) {
    releaseIdle(0);
    address = takeNew(size, stream);
  }
  return address;
}

void Pool::deallocate(DevicePointer address, size_t bytes,
                      StreamHandle stream) noexcept {
  try {
    std::unique_ptr<Event> done = createEvent();
    done->record(stream);
    // So much must not lie here until the next call, which may never come.
    if (bytes > mostIdleBytes)
      done->wait();
    std::scoped_lock lock(mutex);
    pending.push_back({address, stream, std::move(done)});
    collect(/*waits=*/false);
    releaseIdle(mostIdleBytes);
  } catch (const std::exception &) {
    // Nothing tells when it is safe to use again, so it goes with the pool.
    return;
  }
}

void Pool::trim() {
  std::scoped_lock lock(mutex);
  collect(/*waits=*/false);
  releaseIdle(0);
  upstream->trim();
}

std::shared_ptr<MemoryResource>
kjit::makePool(std::shared_ptr<MemoryResource> upstream,
               std::function<std::unique_ptr<Event>()> createEvent) {
  return std::make_shared<Pool>(std::move(upstream), std::move(createEvent));
}
