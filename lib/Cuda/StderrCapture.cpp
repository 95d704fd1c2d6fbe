#include "StderrCapture.h"

#include <atomic>
#include <cstdio>
#include <mutex>
#include <new>

using namespace kjit::cuda;

static thread_local std::string *captured = nullptr;
static std::atomic<FILE *> original = nullptr;
static std::mutex mutex;
static unsigned captures = 0;

static ssize_t route(void *, const char *data, size_t size) {
  if (!captured)
    return ssize_t(std::fwrite(data, 1, size, original));
  captured->append(data, size);
  return ssize_t(size);
}

/// Never closed, because another thread may still hold it.
static FILE *router() {
  static FILE *stream = [] {
    FILE *made = fopencookie(nullptr, "w", {.write = route});
    if (!made)
      throw std::bad_alloc();
    std::setvbuf(made, nullptr, _IONBF, 0);
    return made;
  }();
  return stream;
}

StderrCapture::StderrCapture() {
  FILE *stream = router();
  std::scoped_lock lock(mutex);
  if (captures++ == 0) {
    original = stderr;
    stderr = stream;
  }
  captured = &text;
}

StderrCapture::~StderrCapture() {
  captured = nullptr;
  std::fwrite(text.data(), 1, text.size(), original);
  std::scoped_lock lock(mutex);
  if (--captures == 0)
    stderr = original;
}
