#include "CopyThreads.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <emmintrin.h>
#include <mutex>
#include <thread>
#include <vector>

using namespace kjit;

/// The owner has other work, which must not wait for longer than this takes.
static constexpr size_t stretchBytes = size_t(256) << 10;
/// About as long as it takes to sleep and be woken.
static constexpr std::chrono::microseconds patience(100);

/// Stores past the cache, which saves reading each line first. `memcpy` does so
/// only for more bytes than it is given here at once.
static void streamBytes(std::byte *to, const std::byte *from, size_t bytes) {
  constexpr size_t line = 64;
  size_t done = std::min(bytes, -reinterpret_cast<uintptr_t>(to) % line);
  std::memcpy(to, from, done);
  for (; bytes - done >= line; done += line)
    for (size_t i = 0; i < line / sizeof(__m128i); ++i)
      _mm_stream_si128(
          reinterpret_cast<__m128i *>(to + done) + i,
          _mm_loadu_si128(reinterpret_cast<const __m128i *>(from + done) + i));
  std::memcpy(to + done, from + done, bytes - done);
  _mm_sfence();
}

void HostCopy::advance(size_t most) {
  size_t step = std::min(most, bytes);
  streamBytes(to, from, step);
  to += step;
  from += step;
  bytes -= step;
}

struct CopyThreads::Shared {
  std::optional<HostCopy> takeWaiting();
  void finish(unsigned tag);
  void serve();

  std::mutex mutex;
  std::condition_variable changed;
  std::vector<HostCopy> waiting;
  std::vector<unsigned> finished;
  /// These are written under `mutex`, and polled without it.
  std::atomic<bool> hasWaiting = false;
  std::atomic<bool> hasFinished = false;
  std::atomic<bool> isStopping = false;
  std::atomic<unsigned> running = 0;
};

std::optional<HostCopy> CopyThreads::Shared::takeWaiting() {
  if (!hasWaiting)
    return std::nullopt;
  std::scoped_lock lock(mutex);
  if (waiting.empty() || isStopping)
    return std::nullopt;
  HostCopy copy = waiting.front();
  waiting.erase(waiting.begin());
  hasWaiting = !waiting.empty();
  ++running;
  return copy;
}

void CopyThreads::Shared::finish(unsigned tag) {
  std::scoped_lock lock(mutex);
  finished.push_back(tag);
  hasFinished = true;
  --running;
}

void CopyThreads::Shared::serve() {
  using Clock = std::chrono::steady_clock;
  Clock::time_point lastBusy = Clock::now();
  while (!isStopping) {
    if (std::optional<HostCopy> copy = takeWaiting()) {
      copy->advance(copy->bytes);
      finish(copy->tag);
      lastBusy = Clock::now();
    } else if (Clock::now() - lastBusy < patience) {
      _mm_pause();
    } else {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return hasWaiting || isStopping; });
    }
  }
}

CopyThreads::CopyThreads(unsigned count, unsigned capacity)
    : shared(std::make_shared<Shared>()) {
  // So no thread allocates, and none can throw.
  shared->waiting.reserve(capacity);
  shared->finished.reserve(capacity);
  try {
    for (; started < count; ++started)
      std::thread(&Shared::serve, shared).detach();
  } catch (const std::exception &) {
    // Those that have started do the work.
    return;
  }
}

CopyThreads::~CopyThreads() {
  {
    std::scoped_lock lock(shared->mutex);
    shared->isStopping = true;
  }
  shared->changed.notify_all();
  while (shared->running > unsigned(owners.has_value()))
    std::this_thread::yield();
}

void CopyThreads::add(const HostCopy &copy) {
  {
    std::scoped_lock lock(shared->mutex);
    shared->waiting.push_back(copy);
    shared->hasWaiting = true;
  }
  shared->changed.notify_one();
}

std::optional<unsigned> CopyThreads::takeFinished() {
  if (!shared->hasFinished)
    return std::nullopt;
  std::scoped_lock lock(shared->mutex);
  unsigned tag = shared->finished.back();
  shared->finished.pop_back();
  shared->hasFinished = !shared->finished.empty();
  return tag;
}

void CopyThreads::help() {
  if (!owners && !(owners = shared->takeWaiting()))
    return _mm_pause();
  owners->advance(stretchBytes);
  if (!owners->bytes) {
    shared->finish(owners->tag);
    owners.reset();
  }
}
