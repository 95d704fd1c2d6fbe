#include "BlockScheduler.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

// Boost's `fiber` unwinds a suspended stack to destroy it, which generated code
// has no tables for. With bare contexts a deadlocked block is simply dropped.
#include <boost/context/detail/fcontext.hpp>

#include <algorithm>
#include <bit>
#include <chrono>
#include <utility>

using namespace kjit;
using namespace kjit::runtime;
namespace fcontext = boost::context::detail;

static U32 bitOf(U32 lane) { return U32(1) << lane % warpSize; }

template <typename Visit>
static void forEachLane(U32 lanes, Visit visit) {
  for (; lanes; lanes &= lanes - 1)
    visit(U32(std::countr_zero(lanes)));
}

BlockScheduler::BlockScheduler(CpuEntry entry, const U64 *parameters,
                               const CpuThread &registers,
                               const FiberStacks &stacks,
                               const Location &kernel)
    : entry(entry), parameters(parameters), kernel(kernel) {
  const U32 *size = registers.blockDim;
  threads.resize(size_t(size[0]) * size[1] * size[2], {registers});
  for (U32 i = 0; i < threads.size(); ++i) {
    Thread &thread = threads[i];
    thread.index = i;
    thread.registers.threadIdx[0] = i % size[0];
    thread.registers.threadIdx[1] = i / size[0] % size[1];
    thread.registers.threadIdx[2] = i / size[0] / size[1];
    thread.registers.scheduler = this;
    freeStacks.push_back(stacks.top(i));
  }
  warps.resize((threads.size() + warpSize - 1) / warpSize);
  // Nothing may throw on a fiber.
  atBarrier.reserve(threads.size());
}

void BlockScheduler::start(const U32 (&blockIdx)[3]) {
  for (Thread &thread : threads) {
    std::copy_n(blockIdx, 3, thread.registers.blockIdx);
    thread.resumeAt = nullptr;
    warps[thread.index / warpSize].live |= bitOf(thread.index);
    makeReady(thread);
  }
  liveThreads = threads.size();
}

bool BlockScheduler::resume() {
  yields = 0;
  switchTo(takeReady(), caller);
  if (liveThreads && (outsideMask || readyBegin == readyEnd))
    throwStall();
  return liveThreads == 0;
}

void BlockScheduler::makeReady(Thread &thread) {
  ready[readyEnd++ % ready.size()] = &thread;
}

BlockScheduler::Thread *BlockScheduler::takeReady() {
  return readyBegin == readyEnd ? nullptr : ready[readyBegin++ % ready.size()];
}

void BlockScheduler::switchTo(Thread *next, void *&from) {
  void *target = next ? next->resumeAt : caller;
  if (!target) {
    next->stack = freeStacks.back();
    freeStacks.pop_back();
    target = fcontext::make_fcontext(
        next->stack, fiberStackBytes, [](fcontext::transfer_t origin) {
          auto *self = static_cast<BlockScheduler *>(origin.data);
          *self->saveInto = origin.fctx;
          self->runFiber();
        });
  }
  running = next;
  saveInto = &from;
  fcontext::transfer_t origin = fcontext::jump_fcontext(target, this);
  *saveInto = origin.fctx;
}

void BlockScheduler::suspend() {
  if (Thread *next = takeReady(); next != running)
    switchTo(next, running->resumeAt);
}

void BlockScheduler::runFiber() {
  while (true) {
    Thread &thread = *running;
    entry(&thread.registers, parameters);
    finish(thread);
    Thread *next = takeReady();
    if (next && !next->resumeAt) {
      // It has not started, so it can have this stack without a switch.
      next->stack = thread.stack;
      running = next;
      continue;
    }
    freeStacks.push_back(thread.stack);
    switchTo(next, thread.resumeAt);
  }
}

void BlockScheduler::finish(const Thread &thread) {
  --liveThreads;
  U32 first = thread.index / warpSize * warpSize;
  Warp &warp = warps[thread.index / warpSize];
  warp.live &= ~bitOf(thread.index);
  forEachLane(warp.waiting, [&](U32 lane) {
    if (warp.waiting & bitOf(lane))
      completeIfGathered(threads[first + lane]);
  });
  releaseBarrierIfFull();
}

void BlockScheduler::yield() {
  constexpr size_t roundsPerTurn = 32;
  makeReady(*running);
  if (++yields > roundsPerTurn * (readyEnd - readyBegin))
    switchTo(nullptr, running->resumeAt);
  else
    suspend();
}

/// The lanes that come to the same call while this one lets them run.
U32 BlockScheduler::activeMask(U32 site) {
  Thread &self = *running;
  self.site = site;
  yield();
  if (self.site) {
    Thread *lanes = &threads[self.index / warpSize * warpSize];
    U32 together = 0;
    forEachLane(warps[self.index / warpSize].live, [&](U32 lane) {
      together |= lanes[lane].site == site ? bitOf(lane) : 0;
    });
    forEachLane(together, [&](U32 lane) {
      lanes[lane].site = 0;
      lanes[lane].result = together;
    });
  }
  return self.result;
}

void BlockScheduler::releaseBarrierIfFull() {
  if (atBarrier.size() != liveThreads)
    return;
  lastArrived = atBarrier.size();
  lastTrue = std::exchange(trueAtBarrier, 0);
  for (Thread *thread : atBarrier)
    makeReady(*thread);
  atBarrier.clear();
}

U32 BlockScheduler::barrier(BarrierKind kind, bool predicate) {
  atBarrier.push_back(running);
  trueAtBarrier += predicate;
  releaseBarrierIfFull();
  suspend();
  switch (kind) {
  case BarrierKind::Count:
    return lastTrue;
  case BarrierKind::All:
    return lastTrue == lastArrived;
  case BarrierKind::Any:
    return lastTrue != 0;
  case BarrierKind::Plain:
    break;
  }
  return 0;
}

static U32 sourceLane(ShuffleKind kind, U32 own, U32 operand) {
  switch (kind) {
  case ShuffleKind::Up:
    return operand <= own ? own - operand : own;
  case ShuffleKind::Down:
    return own + operand < warpSize ? own + operand : own;
  case ShuffleKind::Xor:
    return own ^ operand;
  case ShuffleKind::Index:
    break;
  }
  return operand;
}

static U32 voteResult(VoteKind kind, U32 voters, U32 ballot) {
  switch (kind) {
  case VoteKind::All:
    return ballot == voters;
  case VoteKind::Any:
    return ballot != 0;
  case VoteKind::Uniform:
    return ballot == 0 || ballot == voters;
  case VoteKind::Ballot:
  case VoteKind::Sync:
    break;
  }
  return ballot;
}

U32 BlockScheduler::shuffle(ShuffleKind kind, U32 mask, U32 value, U32 lane) {
  U32 source = sourceLane(kind, running->index % warpSize, lane % warpSize);
  return waitInWarp({kind, mask, value, source});
}

U32 BlockScheduler::vote(VoteKind kind, U32 mask, bool predicate) {
  return waitInWarp({kind, mask, predicate});
}

U32 BlockScheduler::waitInWarp(const WarpRequest &request) {
  Thread &self = *running;
  self.request = request;
  if (!(request.mask & bitOf(self.index))) {
    outsideMask = &self;
    switchTo(nullptr, self.resumeAt);
  }
  warps[self.index / warpSize].waiting |= bitOf(self.index);
  completeIfGathered(self);
  suspend();
  return self.result;
}

/// As in PTX, an operation takes place once every live lane of its mask waits
/// in the same operation with the same mask.
void BlockScheduler::completeIfGathered(const Thread &waiter) {
  Warp &warp = warps[waiter.index / warpSize];
  U32 members = waiter.request.mask & warp.live;
  if (members & ~warp.waiting)
    return;

  Thread *lanes = &threads[waiter.index / warpSize * warpSize];
  bool agree = true;
  U32 ballot = 0;
  forEachLane(members, [&](U32 lane) {
    const WarpRequest &request = lanes[lane].request;
    agree &= request.operation == waiter.request.operation &&
             (request.mask & warp.live) == members;
    ballot |= request.value ? bitOf(lane) : 0;
  });
  if (!agree)
    return;

  warp.waiting &= ~members;
  const auto *voteKind = std::get_if<VoteKind>(&waiter.request.operation);
  forEachLane(members, [&](U32 lane) {
    Thread &thread = lanes[lane];
    U32 source = thread.request.source;
    if (voteKind)
      thread.result = voteResult(*voteKind, members, ballot);
    else // PTX leaves the value of an absent lane undefined.
      thread.result = members & bitOf(source) ? lanes[source].request.value : 0;
    makeReady(thread);
  });
}

void BlockScheduler::throwStall() const {
  auto triple = [](const U32(&at)[3]) { return Dim3{at[0], at[1], at[2]}; };
  auto describe = [&](const Thread &thread) {
    bool isVote = std::holds_alternative<VoteKind>(thread.request.operation);
    return concat("thread ", triple(thread.registers.threadIdx), " of block ",
                  triple(thread.registers.blockIdx), " is in a ",
                  isVote ? "vote or syncwarp" : "shuffle", " with mask 0x",
                  std::hex, thread.request.mask);
  };
  if (outsideMask)
    throw Error("lane-outside-mask"_diag, kernel,
                concat(describe(*outsideMask), ", which lacks its own lane, ",
                       outsideMask->index % warpSize,
                       "; only the lanes of a mask may use it"));

  // If all live threads were at the barrier, it would have opened.
  size_t warp = 0;
  while (!warps[warp].waiting)
    ++warp;
  const Thread &waiter =
      threads[warp * warpSize + std::countr_zero(warps[warp].waiting)];
  throw Error("deadlock"_diag, kernel,
              concat("deadlock: ", describe(waiter),
                     ", and other lanes of that mask wait ",
                     atBarrier.empty() ? "" : "at a barrier or ",
                     "in another warp operation; all lanes of a mask must "
                     "reach the same operation"));
}

static BlockScheduler &schedulerOf(const CpuThread *thread) {
  return *static_cast<BlockScheduler *>(thread->scheduler);
}

U32 kjitCpuBarrier(const CpuThread *thread, BarrierKind kind, U32 predicate) {
  return schedulerOf(thread).barrier(kind, predicate != 0);
}

U32 kjitCpuShuffle(const CpuThread *thread, ShuffleKind kind, U32 mask,
                   U32 value, U32 lane) {
  return schedulerOf(thread).shuffle(kind, mask, value, lane);
}

U32 kjitCpuVote(const CpuThread *thread, VoteKind kind, U32 mask,
                U32 predicate) {
  return schedulerOf(thread).vote(kind, mask, predicate != 0);
}

U32 kjitCpuActiveMask(const CpuThread *thread, U32 site) {
  return schedulerOf(thread).activeMask(site);
}

U64 kjitCpuClock() {
  return std::chrono::steady_clock::now().time_since_epoch() /
         std::chrono::nanoseconds(1);
}

void kjitCpuYield(const CpuThread *thread) { schedulerOf(thread).yield(); }
