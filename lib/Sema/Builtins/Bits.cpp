// CUDA's intrinsics on the bits of an integer, and `selp`.

#include "Builtins/Builtins.h"
#include "Promotion.h"
#include "Values/Operators.h"

using namespace kjit;
using namespace kjit::sema;

static Value bits(Call &call, std::string_view kind) {
  if (!call[0].type.isInteger())
    call.refuse(0, "an integer");
  return call.b.emit(code::Bits{kind}, call[0],
                     Type::ofScalar(call[0].element()));
}

void sema::addBitBuiltins(BuiltinTable &table) {
  for (const char *path : {"numba.cuda.popc", "number.bit_count"})
    table.function(path, "x",
                   [](Call &call) { return bits(call, "count_ones"); });
  table.function("numba.cuda.clz", "x",
                 [](Call &call) { return bits(call, "leading_zeros"); });
  // As in numba-cuda, all but a uint64 count as a uint32.
  table.function("numba.cuda.brev", "x", [](Call &call) {
    Value x = call.integer(0);
    if (x.element() != dtype::uint64)
      x = call.b.cast(x, dtype::uint32);
    return call.b.emit(code::Bits{"reverse"}, x, Type::ofScalar(x.element()));
  });
  table.function("numba.cuda.selp", "test, a, b", [](Call &call) {
    Builder &b = call.b;
    ScalarType type =
        commonType(call.real(1).element(), call.real(2).element());
    return b.select(truthOf(b, call.real(0)), b.cast(call[1], type),
                    b.cast(call[2], type));
  });
  // The lowest bit is 1, and 0 stands for none.
  table.function("numba.cuda.ffs", "x", [](Call &call) {
    Builder &b = call.b;
    auto word = [&](const Value &value) {
      return b.cast(value, dtype::uint32);
    };
    Value place = b.binary(BinaryKind::Add, word(bits(call, "trailing_zeros")),
                           word(Value::integer(1)));
    return b.select(b.cast(call[0], dtype::boolean), place,
                    word(Value::integer(0)));
  });
}
