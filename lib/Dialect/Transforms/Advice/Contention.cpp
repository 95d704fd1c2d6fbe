// Finds the atomics in which many threads wait for one element of global
// memory.

#include "../Atomics/Updates.h"
#include "Advice.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Transforms/Remarks.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

/// So many lanes of a warp meet at one element.
static constexpr int crowd = 8;
/// Or the target has at most so many elements, and each gets so many updates,
/// in a kernel whose accesses are such updates to this share.
static constexpr int64_t fewElements = 4096;
static constexpr double manyUpdates = 256;
static constexpr double notableShare = 1.0 / 8;

namespace {
/// What the warp does at one atomic of the source.
struct Contest {
  AtomicOp atomic;
  int64_t memory;
  double count = 0;
  /// The most lanes for each element.
  int sharers = 0;
};
} // namespace

/// An access to the atomic's target that is no update of its kind.
static Operation *findRival(FuncOp kernel, AtomicOp atomic) {
  Origins origins(kernel->getParentOfType<ModuleOp>());
  if (llvm::is_contained(findCombinable(kernel, origins), atomic))
    return nullptr;
  const Origins::Set &target = origins.of(atomic.getArray());
  Operation *rival = nullptr;
  kernel.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op).Case<LoadOp, StoreOp, AtomicOp>(
        [&](auto access) {
          auto other = dyn_cast<AtomicOp>(op);
          if (!rival && target.intersects(origins.of(access.getArray())) &&
              (!other || Operator::of(other) != Operator::of(atomic)))
            rival = op;
        });
  });
  return rival;
}

/// Empty if the reason is not one that the user could remove. A reason on
/// another line gets a remark there.
static std::string whyNotCombined(FuncOp kernel, AtomicOp atomic,
                                  const std::string &name) {
  if (!atomic->use_empty())
    return "its result is used";
  if (!Operator::of(atomic))
    return "the order of such updates matters";
  if (!factsOf(kernel).disjointArrays)
    return "the launch's arrays may overlap";
  auto blame = [&](Operation *op, const std::string &subject) {
    kj::remark(op->getLoc(), "combining-forbidden"_diag,
               concat(subject, " keeps kjit from combining the atomics on ",
                      name, "; move it to another kernel"));
  };
  if (Operation *rival = findRival(kernel, atomic)) {
    blame(rival, "this access");
    return concat("the kernel also touches ", name, " in another way");
  }
  for (Operation *op : collect<Operation *>(kernel))
    if (!staysInBlock(op)) {
      blame(op, describe(op));
      return "something in the kernel could tell when they happen";
    }
  return "";
}

void kj::remarkOnContention(FuncOp kernel, const LaunchSketch &launch,
                            const WarpTrace &trace) {
  llvm::MapVector<mlir::Location, Contest> atomics;
  double accesses = 0;
  for (const Touch &touch : trace.touches) {
    int lanes = std::popcount(touch.lanes);
    accesses += touch.times * lanes;
    if (!isa<AtomicOp>(touch.op) || !touch.isGlobal() ||
        lanes < Touch::fewLanes)
      continue;
    Contest &contest =
        atomics
            .try_emplace(touch.op->getLoc(),
                         Contest{cast<AtomicOp>(touch.op), touch.memory})
            .first->second;
    contest.count += touch.times * lanes;
    if (touch.certainty != Certainty::MadeUp)
      contest.sharers =
          std::max(contest.sharers, lanes / int(touch.units().size()));
  }

  RealLaunch real = launch.realLaunch(mappingOf(kernel));
  double warps = llvm::product_of(real.grid, 1.0) *
                 llvm::product_of(real.block, 1.0) / warpLanes;
  for (const Contest &contest : atomics.values()) {
    std::string name = nameOfArray(launch, contest.memory);
    int64_t elements =
        contest.memory < 0
            ? INT64_MAX
            : llvm::product_of(launch.arguments[contest.memory].shape,
                               int64_t(1));
    std::string problem;
    if (contest.sharers >= crowd)
      problem = concat(contest.sharers,
                       " threads of a warp update one element of ", name);
    else if (elements <= fewElements &&
             contest.count * warps >= manyUpdates * double(elements) &&
             contest.count >= notableShare * accesses)
      problem = concat("all threads update the ", counted(elements, "element"),
                       " of ", name);
    else
      continue;
    std::string reason = whyNotCombined(kernel, contest.atomic, name);
    kj::remark(
        contest.atomic->getLoc(), "contended-atomic"_diag,
        concat(problem, ", and wait for each other",
               reason.empty() ? "" : "; kjit cannot combine these, since ",
               reason,
               "; collect many elements in a thread or in shared memory, "
               "and make one update for each block"));
  }
}
