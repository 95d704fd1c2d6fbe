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

BlockScheduler::BlockScheduler(const CpuKernel &kernel, const U64 *parameters,
                               const CpuThread &registers,
                               const FiberStacks &stacks, FirstFault &faults)
    : kernel(kernel), parameters(parameters), faults(faults) {
  threads.resize(toDim3(registers.blockDim).volume(), {registers});
  if (kernel.isChecked)
    checker =
        std::make_unique<SharedMemoryChecker>(kernel, threads.size(), faults);
  for (U32 i = 0; i < threads.size(); ++i) {
    Thread &thread = threads[i];
    thread.index = i;
    std::ranges::copy(threadAt(i, registers.blockDim).axes(),
                      thread.registers.threadIdx);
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
    thread.registers.site = thread.registers.isIdle = 0;
    thread.resumeAt = nullptr;
    thread.rounds = 0;
    warps[thread.index / warpSize].live |= bitOf(thread.index);
    makeReady(thread);
  }
  liveThreads = threads.size();
  if (checker)
    checker->startBlock();
}

BlockScheduler::Turn BlockScheduler::resume() {
  yields = 0;
  hasProgressed = false;
  switchTo(takeReady(), caller);
  if (isAbandoned)
    return Turn::Failed;
  if (liveThreads == 0)
    return Turn::Ended;
  if (!outsideMask && readyBegin != readyEnd)
    return hasProgressed ? Turn::Progressed : Turn::Idled;
  faults.report(describeStall());
  return Turn::Failed;
}

void BlockScheduler::restartCountOfWaits() {
  for (Thread &thread : threads)
    thread.rounds = 0;
}

bool BlockScheduler::isStuck() const {
  // What a round has read may take a few more to reach the loop's test.
  constexpr uint64_t enoughRounds = 64;
  for (size_t place = readyBegin; place != readyEnd; ++place)
    if (ready[place % ready.size()]->rounds < enoughRounds)
      return false;
  return !hasProgressed;
}

void BlockScheduler::addWaiters(Waiters &waiters) const {
  for (const Thread &thread : threads) {
    const CpuThread &registers = thread.registers;
    bool polls = registers.isIdle && thread.rounds;
    if (warps[thread.index / warpSize].live & bitOf(thread.index))
      waiters.add(registers, polls ? thread.loop : registers.site, polls);
  }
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
  hasProgressed |= !running->registers.isIdle;
  if (Thread *next = takeReady(); next != running)
    switchTo(next, running->resumeAt);
}

void BlockScheduler::runFiber() {
  while (true) {
    Thread &thread = *running;
    kernel.entry(&thread.registers, parameters);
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
  hasProgressed = true;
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
  hasProgressed |= !running->registers.isIdle;
  makeReady(*running);
  if (++yields > roundsPerTurn * (readyEnd - readyBegin))
    switchTo(nullptr, running->resumeAt);
  else
    suspend();
}

void BlockScheduler::abandon() {
  isAbandoned = true;
  switchTo(nullptr, running->resumeAt);
}

void BlockScheduler::poll() {
  yield();
  order(OrderKind::Acquire);
}

void BlockScheduler::wait() {
  Thread &self = *running;
  hasProgressed |= !std::exchange(self.registers.isIdle, 1);
  self.loop = self.registers.site;
  ++self.rounds;
  poll();
}

void BlockScheduler::access(AccessKind kind, const void *address, U32 bytes,
                            U64 bits) {
  checker->access(running->registers, running->index, kind, address, bytes,
                  bits);
}

void BlockScheduler::order(OrderKind kind) {
  if (checker)
    checker->order(running->index, kind);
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

/// Threads at different barriers meet here as they mostly do on a GPU, but CUDA
/// does not promise that.
void BlockScheduler::checkBarrier() {
  checker->passBarrier();
  auto siteOf = [](const Thread *thread) { return thread->registers.site; };
  if (std::ranges::adjacent_find(atBarrier, std::not_equal_to(), siteOf) ==
          atBarrier.end() ||
      !faults.claim())
    return;
  Diagnostic fault = Diagnostic::error(
      "divergent-barrier"_diag, kernel.locationOf(siteOf(atBarrier.front())),
      "the threads of a block wait at different barriers, which may hang a "
      "GPU; all that have not ended must reach the same one");
  Waiters waiters;
  for (const Thread *thread : atBarrier)
    waiters.add(thread->registers, siteOf(thread), /*polls=*/false);
  waiters.addNotes(fault, kernel);
  faults.describe(std::move(fault));
}

void BlockScheduler::releaseBarrierIfFull() {
  if (atBarrier.size() != liveThreads)
    return;
  if (checker)
    checkBarrier();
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
  if (checker && voteKind && *voteKind == VoteKind::Sync)
    checker->syncWarp(lanes->index, waiter.request.mask);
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

Diagnostic BlockScheduler::describeStall() const {
  auto describe = [&](DiagnosticName name, const Thread &thread,
                      std::string_view prefix, const std::string &suffix) {
    const CpuThread &registers = thread.registers;
    bool isVote = std::holds_alternative<VoteKind>(thread.request.operation);
    return Diagnostic::error(
        name, kernel.locationOf(registers.site),
        concat(prefix, "thread ", toDim3(registers.threadIdx), " of block ",
               toDim3(registers.blockIdx), " is in a ",
               isVote ? "vote or syncwarp" : "shuffle", " with mask 0x",
               std::hex, thread.request.mask, suffix));
  };
  if (outsideMask)
    return describe("lane-outside-mask"_diag, *outsideMask, "",
                    concat(", which lacks its own lane, ",
                           outsideMask->index % warpSize,
                           "; only the lanes of a mask may use it"));

  // If all live threads were at the barrier, it would have opened.
  size_t warp = 0;
  while (!warps[warp].waiting)
    ++warp;
  const Thread &waiter =
      threads[warp * warpSize + std::countr_zero(warps[warp].waiting)];
  Diagnostic fault =
      describe("deadlock"_diag, waiter, "deadlock: ",
               concat(", and other lanes of that mask wait ",
                      atBarrier.empty() ? "" : "at a barrier or ",
                      "in another warp operation; all lanes of a mask must "
                      "reach the same operation"));
  Waiters others;
  forEachLane(waiter.request.mask & warps[warp].live, [&](U32 lane) {
    const Thread &other = threads[warp * warpSize + lane];
    if (other.registers.site != waiter.registers.site ||
        other.request.mask != waiter.request.mask)
      others.add(other.registers, other.registers.site, /*polls=*/false);
  });
  others.addNotes(fault, kernel);
  return fault;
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

void kjitCpuYield(const CpuThread *thread) { schedulerOf(thread).poll(); }

void kjitCpuWait(const CpuThread *thread) { schedulerOf(thread).wait(); }

void kjitCpuAccess(const CpuThread *thread, AccessKind kind,
                   const void *address, U32 bytes, U64 bits) {
  schedulerOf(thread).access(kind, address, bytes, bits);
}

void kjitCpuOrder(const CpuThread *thread, OrderKind kind) {
  schedulerOf(thread).order(kind);
}
