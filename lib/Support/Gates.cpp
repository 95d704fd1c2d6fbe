#include "kjit/Support/Gates.h"

#include <array>
#include <chrono>
#include <pthread.h>
#include <thread>

using namespace kjit;

namespace {
/// Waiting is by naps: a condition variable would not survive a fork.
struct GateState {
  std::atomic<unsigned> threadsInside = 0;
  std::atomic<unsigned> closers = 0;
};

struct ThreadState {
  unsigned depth = 0;
  unsigned closings = 0;
};
} // namespace

static std::array<GateState, 2> gates;
static thread_local std::array<ThreadState, 2> ofThread;
static std::atomic<bool (*)()> interpreterLock = nullptr;
static unsigned generation = 0;

static void nap() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

static bool holdsInterpreterLock() {
  auto *isHeld = interpreterLock.load();
  return isHeld && isHeld();
}

void kjit::enterGate(Gate gate) {
  GateState &state = gates[size_t(gate)];
  ThreadState &own = ofThread[size_t(gate)];
  if (own.depth++)
    return;
  ++state.threadsInside;
  while (state.closers && !own.closings &&
         !(gate == Gate::Fork && holdsInterpreterLock())) {
    --state.threadsInside;
    while (state.closers)
      nap();
    ++state.threadsInside;
  }
}

void kjit::leaveGate(Gate gate) {
  if (--ofThread[size_t(gate)].depth == 0)
    --gates[size_t(gate)].threadsInside;
}

void kjit::closeGate(Gate gate) {
  GateState &state = gates[size_t(gate)];
  ThreadState &own = ofThread[size_t(gate)];
  ++own.closings;
  ++state.closers;
  while (!own.depth && state.threadsInside)
    nap();
}

void kjit::openGate(Gate gate) {
  if (unsigned &closings = ofThread[size_t(gate)].closings) {
    --closings;
    --gates[size_t(gate)].closers;
  }
}

void kjit::setInterpreterLock(bool (*isHeldByThisThread)()) {
  interpreterLock = isHeldByThisThread;
}

unsigned kjit::forkGeneration() { return generation; }

static void beforeFork() {
  if (!holdsInterpreterLock())
    closeGate(Gate::Fork);
}

static void inParent() {
  if (!holdsInterpreterLock())
    openGate(Gate::Fork);
}

static void inChild() {
  ++generation;
  for (size_t gate = 0; gate < gates.size(); ++gate) {
    gates[gate].threadsInside = ofThread[gate].depth != 0;
    gates[gate].closers = ofThread[gate].closings = 0;
  }
}

[[maybe_unused]] static const int watchesForks =
    pthread_atfork(beforeFork, inParent, inChild);
