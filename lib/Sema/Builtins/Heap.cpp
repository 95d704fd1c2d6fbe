// `cuda.heap`: arrays that outlive their kernel.

#include "Builtins/Builtins.h"
#include "Values/ArrayExpressions.h"
#include "kjit/Runtime/Kept.h"
#include "kjit/Sema/Limits.h"

using namespace kjit;
using namespace kjit::sema;
using runtime::KeptStatus;

static const Type int64 = Type::ofScalar(dtype::int64);

static std::string typeStringOf(ScalarType type) { return "<" + type.code(); }

static void refuseStatus(Builder &b, const Value &status, KeptStatus refused,
                         std::string exception, Message message) {
  b.check(b.compare(Comparison::Ne, status, Value::integer(int64_t(refused))),
          std::move(exception), std::move(message));
}

static void refuseStale(Builder &b, const Value &status, const Value &handle) {
  refuseStatus(b, status, KeptStatus::Stale, "ValueError",
               Message() << handle
                         << " is not the handle of a kept array, or it has "
                            "been released");
}

static Value handleOf(Call &call) {
  if (call.integer(0).element().bytes != 8)
    call.refuse(0, "a handle, which has 64 bits; store it as int64");
  return call.b.cast(call[0], dtype::int64);
}

static Value keep(Call &call) {
  Builder &b = call.b;
  const ArrayTraits &traits = call.array(0).type.array();
  if (!traits.owned || traits.layout != Layout::C || traits.readOnly ||
      traits.unaligned)
    b.fail("cannot-keep"_diag,
           "only a C-contiguous array that a kernel allocated can be kept; "
           "keep its `.copy()`");
  Value handle =
      b.emit(code::Keep{typeStringOf(call[0].element())}, call[0], int64);
  refuseStatus(b, handle, KeptStatus::NoOwner, "ValueError",
               Message() << "only an array that a kernel allocated can be "
                            "kept; keep its `.copy()`");
  refuseStatus(b, handle, KeptStatus::NoRoom, "MemoryError",
               Message() << runtime::noRoomMessage);
  return handle;
}

static Value view(Call &call) {
  Builder &b = call.b;
  Value handle = handleOf(call);
  ScalarType element = call.dtype(1);
  std::optional<int64_t> rank =
      call.has(2) ? call.integer(2).type.constantInteger() : 1;
  if (!rank || *rank < 0 || *rank > limits::arrayRank)
    call.refuse(2, concat("a constant from 0 to ", limits::arrayRank));

  Values results = b.emit(code::Kept{typeStringOf(element)}, handle,
                          Type::ofItems(Type::Kind::Tuple,
                                        {heapArrayType(element, *rank), int64}))
                       .items();
  refuseStale(b, results[1], handle);
  refuseStatus(b, results[1], KeptStatus::WrongType, "TypeError",
               Message() << "the array of the handle " << handle
                         << concat(" is not of ", element, " with ",
                                   counted(*rank, "dimension")));
  return results[0];
}

void sema::addHeapBuiltins(BuiltinTable &table) {
  table.function("numba.cuda.heap.keep", "array", keep);
  table.function("numba.cuda.heap.view", "handle, dtype, ndim=", view);
  table.function("numba.cuda.heap.release", "handle", [](Call &call) {
    Value handle = handleOf(call);
    refuseStale(call.b, call.b.emit(code::Handle{"release"}, handle, int64),
                handle);
    return Value();
  });
  // For the kernel that acts for the host.
  for (std::string_view action : {"release", "pin", "unpin"})
    table.function(
        concat("numba.cuda._handle.", action), "handle", [=](Call &call) {
          return call.b.emit(code::Handle{action}, handleOf(call), int64);
        });
}
