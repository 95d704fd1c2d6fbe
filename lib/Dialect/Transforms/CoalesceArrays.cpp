#include "kjit/Dialect/Analysis/Escapes.h"
#include "kjit/Dialect/Analysis/Order.h"
#include "kjit/Dialect/Analysis/Ownership.h"
#include "kjit/Dialect/IR/ScalarBuilder.h"
#include "kjit/Dialect/Transforms/Passes.h"
#include "kjit/Support/Placement.h"

using namespace mlir;
using namespace kjit;
using namespace kjit::kj;

namespace kjit::kj {
#define GEN_PASS_DEF_COALESCEARRAYS
#include "kjit/Dialect/Transforms/Passes.h.inc"
} // namespace kjit::kj

namespace {

/// Allocations, and the block arguments that they are passed to: what one
/// variable holds in turn.
struct Web {
  SmallVector<BlockArgument> arguments;
  llvm::SmallSetVector<Value, 8> members;
  SmallVector<int64_t> shape;
};

} // namespace

static std::optional<SmallVector<int64_t>> smallShapeOf(AllocOp alloc) {
  SmallVector<int64_t> shape;
  int64_t bytes = scalarTypeOf(alloc.getType().getElementType()).bytes;
  for (Value extent : alloc.getShape()) {
    std::optional<Scalar> known = constantOf(extent);
    if (!known || known->asSigned() < 1 ||
        known->asSigned() > placement::registerBytes / bytes)
      return std::nullopt;
    bytes *= shape.emplace_back(known->asSigned());
  }
  return shape;
}

static Value passedTo(BlockArgument argument, Block *from) {
  return from->getTerminator()->getOperand(argument.getArgNumber());
}

/// Nothing unless the members are all small arrays of one constant shape that
/// stay in the function, and whose views are passed to no block.
static std::optional<Web> findWeb(AllocOp start, Escapes &escapes) {
  std::optional<SmallVector<int64_t>> shape = smallShapeOf(start);
  if (!shape)
    return std::nullopt;
  Web web{.shape = *shape};
  web.members.insert(start);
  for (size_t next = 0; next < web.members.size(); ++next) {
    Value member = web.members[next];
    if (member.getType() != start.getType() || !holdsReference(member))
      return std::nullopt;
    if (auto argument = dyn_cast<BlockArgument>(member)) {
      web.arguments.push_back(argument);
      for (Block *from : argument.getOwner()->getPredecessors())
        web.members.insert(passedTo(argument, from));
      continue;
    }
    auto alloc = member.getDefiningOp<AllocOp>();
    if (!alloc || smallShapeOf(alloc) != shape)
      return std::nullopt;
    Reach reach = escapes.follow(alloc);
    if (!reach.staysInFunction())
      return std::nullopt;
    web.members.insert_range(
        llvm::make_filter_range(reach.aliases, holdsReference));
  }
  return web;
}

/// If no other member is live where an argument gets its value, that value is
/// the only one left of the web. So all arguments can share one array, and an
/// allocation that is copied into it is not missed.
static bool holdsOneAtATime(const Web &web, const Liveness &liveness) {
  DenseSet<Block *> blocks;
  return llvm::all_of(web.arguments, [&](BlockArgument argument) {
    return blocks.insert(argument.getOwner()).second &&
           llvm::none_of(liveness.atStartOf(argument.getOwner()),
                         [&](Value live) { return web.members.count(live); });
  });
}

static void copyElements(ScalarBuilder builder, Value to, Value from,
                         ArrayRef<int64_t> shape) {
  for (int64_t flat = 0; flat < llvm::product_of(shape); ++flat) {
    SmallVector<Value> indices(shape.size());
    int64_t rest = flat;
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
      indices[axis] = builder.index(rest % shape[axis]);
    StoreOp::create(builder, LoadOp::create(builder, from, indices), to,
                    indices);
  }
}

static void coalesce(FuncOp function, const Web &web) {
  ScalarBuilder builder(&function.front().front());
  builder.setLoc(web.members.front().getLoc());
  Value storage =
      AllocOp::create(builder, web.members.front().getType(),
                      llvm::map_to_vector(web.shape, [&](int64_t size) {
                        return builder.index(size);
                      }));
  for (BlockArgument argument : web.arguments)
    argument.replaceAllUsesWith(storage);
  for (BlockArgument argument : web.arguments) {
    for (Block *from : argument.getOwner()->getPredecessors()) {
      if (Value passed = passedTo(argument, from); passed != storage)
        copyElements(ScalarBuilder(from->getTerminator()), storage, passed,
                     web.shape);
      from->getTerminator()->eraseOperand(argument.getArgNumber());
    }
    argument.getOwner()->eraseArgument(argument.getArgNumber());
  }
}

namespace {

struct CoalesceArrays : kj::impl::CoalesceArraysBase<CoalesceArrays> {
  void runOnOperation() override {
    Escapes escapes(getOperation());
    for (FuncOp function : getOperation().getOps<FuncOp>()) {
      SmallVector<AllocOp> allocs = collect<AllocOp>(function);
      if (allocs.empty())
        continue;
      Liveness liveness(function);
      if (!liveness.isComplete())
        continue;
      DenseSet<Value> seen;
      SmallVector<Web, 0> webs;
      for (AllocOp alloc : allocs) {
        if (seen.contains(alloc))
          continue;
        std::optional<Web> web = findWeb(alloc, escapes);
        if (!web || web->arguments.empty())
          continue;
        seen.insert_range(web->members);
        if (holdsOneAtATime(*web, liveness))
          webs.push_back(std::move(*web));
      }
      for (const Web &web : webs)
        coalesce(function, web);
      numCoalesced += webs.size();
    }
  }
};

} // namespace
