// libkjit is linked so that its static objects, and LLVM's, register their
// destructors here. None ever runs, because another thread may still be
// compiling or launching while the process exits.

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int __wrap___cxa_atexit(void (*)(void *), void *, void *) {
  return 0;
}
