// CUDA's thread indices, barriers, fences and warp operations.

#include "Builtins/Builtins.h"
#include "Values/Operators.h"

using namespace kjit;
using namespace kjit::sema;

/// A builtin's name, and the case of the instruction that it emits.
using Variant = std::pair<const char *, std::string_view>;

static const Type threadInteger = Type::ofScalar(dtype::int32, /*weak=*/true);

static Value position(Builder &b, std::string_view coordinate, unsigned axis) {
  return b.emit(code::Position{coordinate, axis}, {}, threadInteger);
}

/// `cuda.grid` or `cuda.gridsize`. A grid can have more than 2^31 threads, so
/// the factors widen first.
static Value gridValue(Call &call, bool isSize) {
  Builder &b = call.b;
  int64_t axes = call[0].type.constantInteger().value_or(0);
  if (axes < 1 || axes > 3)
    call.refuse(0, "the constant 1, 2 or 3");
  Values values;
  for (unsigned axis = 0; axis < axes; ++axis) {
    auto read = [&](std::string_view coordinate) {
      return b.cast(position(b, coordinate, axis), dtype::int64);
    };
    Value blocks = read(isSize ? "grid_dim" : "block_idx");
    Value threads = b.binary(BinaryKind::Mul, blocks, read("block_dim"));
    values.push_back(
        isSize ? threads
               : b.binary(BinaryKind::Add, threads, read("thread_idx")));
  }
  return axes == 1 ? values[0] : b.tuple(values);
}

static void addPositions(BuiltinTable &table) {
  for (Variant variant : {Variant{"threadIdx", "thread_idx"},
                          {"blockIdx", "block_idx"},
                          {"blockDim", "block_dim"},
                          {"gridDim", "grid_dim"}})
    for (unsigned axis = 0; axis < 3; ++axis)
      table.property(
          concat("numba.cuda.", variant.first, ".", "xyz"[axis]), "",
          [=](Call &call) { return position(call.b, variant.second, axis); });
  table.property("numba.cuda.laneid", "", [](Call &call) {
    return call.b.emit(code::Lane{}, {}, threadInteger);
  });
  table.function("numba.cuda.grid", "ndim",
                 [](Call &call) { return gridValue(call, false); });
  table.function("numba.cuda.gridsize", "ndim",
                 [](Call &call) { return gridValue(call, true); });
}

static void addBarriers(BuiltinTable &table) {
  table.function("numba.cuda.syncthreads", "",
                 [](Call &call) { return call.b.emit(code::Barrier{}, {}); });
  for (Variant variant :
       {Variant{"count", "count"}, {"and", "all"}, {"or", "any"}})
    table.function(concat("numba.cuda.syncthreads_", variant.first),
                   "predicate", [=](Call &call) {
                     return call.b.emit(code::BarrierTally{variant.second},
                                        truthOf(call.b, call.integer(0)),
                                        threadInteger);
                   });
  for (Variant variant :
       {Variant{"_block", "block"}, {"", "device"}, {"_system", "system"}})
    table.function(concat("numba.cuda.threadfence", variant.first), "",
                   [=](Call &call) {
                     return call.b.emit(code::Fence{variant.second}, {});
                   });
}

static Value word(Call &call, size_t index) {
  return call.b.cast(call.integer(index), dtype::uint32);
}

static void addWarpOperations(BuiltinTable &table) {
  table.function("numba.cuda.syncwarp", "mask=", [](Call &call) {
    Value everyLane = call.b.cast(Value::integer(-1), dtype::uint32);
    return call.b.emit(code::SyncWarp{},
                       call.has(0) ? word(call, 0) : everyLane);
  });

  const std::tuple<const char *, std::string_view, const char *> shuffles[] = {
      {"shfl_sync", "index", "src_lane"},
      {"shfl_up_sync", "up", "delta"},
      {"shfl_down_sync", "down", "delta"},
      {"shfl_xor_sync", "butterfly", "lane_mask"}};
  for (auto [name, kind, lane] : shuffles)
    table.function(concat("numba.cuda.", name), concat("mask, value, ", lane),
                   [kind = kind](Call &call) {
                     return call.b.emit(
                         code::Shuffle{kind},
                         {word(call, 0), call.real(1), word(call, 2)},
                         Type::ofScalar(call[1].element()));
                   });

  for (Variant variant : {Variant{"ballot", "ballot"},
                          {"all", "all"},
                          {"any", "any"},
                          {"eq", "uniform"}})
    table.function(
        concat("numba.cuda.", variant.first, "_sync"), "mask, predicate",
        [=](Call &call) {
          Builder &b = call.b;
          Value votes = b.emit(code::Vote{variant.second},
                               {word(call, 0), truthOf(b, call.integer(1))},
                               Type::ofScalar(dtype::uint32));
          return b.cast(votes, variant.second == "ballot" ? dtype::int32
                                                          : dtype::boolean);
        });
}

void sema::addThreadBuiltins(BuiltinTable &table) {
  addPositions(table);
  addBarriers(table);
  addWarpOperations(table);
}
