// Unrolls the short loops that LLVM leaves: the inner loop of a tile, which is
// over its limit, and `range(threadIdx.x, 1024, 256)`, whose count it does not
// take for a constant.

#include "Loops.h"
#include "Tuning.h"

#include "llvm/Analysis/ScalarEvolution.h"

using namespace llvm;
using namespace kjit::backend;

static constexpr uint64_t loopBudget = 512;
static constexpr uint64_t functionBudget = 8000;

/// The most times that it runs, if it always runs about that often; or else 0.
static unsigned steadyTrips(const Loop &loop, ScalarEvolution &evolution) {
  const SCEV *repeats = evolution.getBackedgeTakenCount(&loop);
  if (isa<SCEVCouldNotCompute>(repeats))
    return 0;
  unsigned most = evolution.getSmallConstantMaxTripCount(&loop);
  uint64_t least =
      evolution.getUnsignedRangeMin(repeats).getLimitedValue(most) + 1;
  return least + 1 >= most ? most : 0;
}

bool kjit::backend::unrollShortLoops(Function &function,
                                     FunctionAnalysisManager &analyses) {
  auto &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  uint64_t budget = functionBudget;
  bool changed = false;
  for (Loop *loop :
       analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    if (!loop->isInnermost() || loop->getLoopID() || !canCopy(*loop))
      continue;
    unsigned trips = steadyTrips(*loop, evolution);
    uint64_t size = uint64_t(trips) * sizeOf(*loop);
    if (!trips || size > std::min(loopBudget, budget))
      continue;
    budget -= size;
    changed |= unrollWhole(*loop, trips, analyses);
  }
  return changed;
}
