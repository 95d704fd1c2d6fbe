#include "SharedMemoryChecker.h"

#include "kjit/Support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace kjit;
using namespace kjit::runtime;

SharedMemoryChecker::SharedMemoryChecker(const CpuKernel &kernel,
                                         size_t threads, FirstFault &faults)
    : kernel(kernel), faults(faults),
      threads(llvm::alignTo(threads, warpSize)) {}

void SharedMemoryChecker::startBlock() {
  passBarrier();
  blockStart = now;
}

void SharedMemoryChecker::passBarrier() {
  lastBarrier = ++now;
  isDone |= suspectOffset.has_value();
}

void SharedMemoryChecker::syncWarp(U32 first, U32 lanes) {
  ++now;
  Thread common;
  for (U32 lane = 0; lane < warpSize; ++lane) {
    if (!(lanes >> lane & 1))
      continue;
    const Thread &member = threads[first + lane];
    for (auto [known, own] : llvm::zip(common.lanes, member.lanes))
      known = std::max(known, own);
    common.lanes[lane] = now;
    common.acquired = std::max(common.acquired, member.acquired);
  }
  for (U32 lane = 0; lane < warpSize; ++lane)
    if (lanes >> lane & 1) {
      threads[first + lane].lanes = common.lanes;
      threads[first + lane].acquired = common.acquired;
    }
}

/// It is not asked which flag was polled: that could only find more races.
void SharedMemoryChecker::order(U32 thread, OrderKind kind) {
  Thread &self = threads[thread];
  ++now;
  if (kind == OrderKind::Acquire) {
    self.acquired = now;
    return;
  }
  self.released = now;
  for (U32 lane = 0; lane < warpSize; ++lane) {
    Time &released = threads[thread - thread % warpSize + lane].released;
    released = std::max(released, self.lanes[lane]);
  }
}

bool SharedMemoryChecker::isVisible(const Access &earlier, U32 thread) const {
  const Thread &self = threads[thread];
  return earlier.thread == thread || earlier.time < lastBarrier ||
         (earlier.thread / warpSize == thread / warpSize &&
          earlier.time < self.lanes[earlier.thread % warpSize]) ||
         earlier.time <
             std::min(threads[earlier.thread].released, self.acquired);
}

/// Two warps are enough, since any thread is outside one of them.
void SharedMemoryChecker::remember(Witnesses &witnesses,
                                   const Access &access) const {
  if (!witnesses.empty() && witnesses.back().time < lastBarrier)
    witnesses.clear();
  for (Access &witness : llvm::reverse(witnesses))
    if (witness.thread == access.thread) {
      witness = access;
      return;
    }
  if (witnesses.empty() ||
      witnesses.front().thread / warpSize == witnesses.back().thread / warpSize)
    witnesses.push_back(access);
}

const SharedMemoryChecker::Access *
SharedMemoryChecker::visit(Cell &cell, const Access &access, bool keepsValue) {
  auto kind = AccessKind(access.kind);
  Witnesses &alike = kind == AccessKind::Read    ? cell.reads
                     : kind == AccessKind::Write ? cell.writes
                                                 : cell.atomics;
  bool replacesValue = kind == AccessKind::Write && !keepsValue;
  for (const Witnesses *others : {&cell.writes, &cell.atomics, &cell.reads})
    if (others != &alike || replacesValue)
      for (const Access &earlier : *others)
        if (!isVisible(earlier, access.thread))
          return &earlier;
  if (replacesValue)
    cell.writes.clear();
  remember(alike, access);
  if (kind != AccessKind::Read)
    cell.writtenAt = now;
  return nullptr;
}

std::optional<size_t> SharedMemoryChecker::offsetOf(const CpuThread &registers,
                                                    const void *address,
                                                    U32 bytes) const {
  auto within = [&](const void *start, size_t size) -> std::optional<size_t> {
    size_t offset = uintptr_t(address) - uintptr_t(start);
    return offset < size && bytes <= size - offset ? std::optional(offset)
                                                   : std::nullopt;
  };
  if (auto offset =
          within(registers.dynamicShared, registers.dynamicSharedBytes))
    return kernel.staticSharedBytes + *offset;
  return within(registers.staticShared, kernel.staticSharedBytes);
}

std::span<SharedMemoryChecker::Cell>
SharedMemoryChecker::cellsAt(const CpuThread &registers, size_t offset,
                             U32 bytes) {
  size_t fitting = llvm::MinAlign(offset | bytes, cellBytes);
  if (cells.empty() || fitting < cellBytes) {
    std::vector<Cell> smaller(llvm::divideCeil(
        kernel.staticSharedBytes + registers.dynamicSharedBytes, fitting));
    if (!cells.empty())
      for (auto [index, cell] : llvm::enumerate(smaller))
        cell = cells[index * fitting / cellBytes];
    cells = std::move(smaller);
    cellBytes = fitting;
  }
  return std::span(cells).subspan(offset / cellBytes, bytes / cellBytes);
}

static const char *verbFor(AccessKind kind) {
  return kind == AccessKind::Write ? "writes"
         : kind == AccessKind::Read || kind == AccessKind::AtomicRead
             ? "reads"
             : "atomically updates";
}

Diagnostic SharedMemoryChecker::describeRace(const CpuThread &registers,
                                             const Access &earlier,
                                             const Access &later) const {
  std::string other =
      concat("thread ", threadAt(earlier.thread, registers.blockDim), " ",
             verbFor(AccessKind(earlier.kind)));
  Diagnostic race = Diagnostic::error(
      "shared-race"_diag, kernel.locationOf(later.site),
      concat("race: thread ", toDim3(registers.threadIdx), " of block ",
             toDim3(registers.blockIdx), " ", verbFor(AccessKind(later.kind)),
             " shared memory that ", other,
             "; put a barrier between the two, or make both atomic"));
  race.notes.push_back({kernel.locationOf(earlier.site), other + " it here"});
  return race;
}

void SharedMemoryChecker::access(const CpuThread &registers, U32 thread,
                                 AccessKind kind, const void *address,
                                 U32 bytes, U64 bits) {
  std::optional<size_t> offset = offsetOf(registers, address, bytes);
  if (!offset || isDone)
    return;
  std::span<Cell> touched = cellsAt(registers, *offset, bytes);
  auto isWritten = [&](const Cell &cell) {
    return cell.writtenAt >= blockStart;
  };
  // A copy of a record reads its padding, in words that also hold a field.
  bool isUninitialised = kind != AccessKind::Write &&
                         kind != AccessKind::AtomicWrite &&
                         llvm::none_of(touched, isWritten);
  if (isUninitialised && !suspectOffset) {
    isDone = !faults.claim();
    if (isDone)
      return;
    suspectOffset = offset;
    faults.describe(Diagnostic::error(
        "uninitialised-shared"_diag, kernel.locationOf(registers.site),
        concat("thread ", toDim3(registers.threadIdx), " of block ",
               toDim3(registers.blockIdx), " ", verbFor(kind),
               " shared memory that no thread of its block has written")));
  }
  if (kind == AccessKind::AtomicRead ||
      (suspectOffset && *suspectOffset - *offset >= bytes))
    return;

  Access current{now, registers.site, uint16_t(thread), uint8_t(kind)};
  bool keepsValue = std::memcmp(address, &bits, bytes) == 0;
  for (Cell &cell : touched)
    if (const Access *earlier = visit(cell, current, keepsValue)) {
      isDone = true;
      if (suspectOffset || faults.claim())
        faults.describe(describeRace(registers, *earlier, current));
      return;
    }
}
