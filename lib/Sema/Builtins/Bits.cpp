// CUDA's intrinsics on the bits of an integer.

#include "Builtins/Builtins.h"

using namespace kjit;
using namespace kjit::sema;

static Value bits(Call &call, std::string_view kind) {
  if (!call[0].type.isInteger())
    call.refuse(0, "an integer");
  return call.b.emit(code::Bits{kind}, call[0],
                     Type::ofScalar(call[0].element()));
}

void sema::addBitBuiltins(BuiltinTable &table) {
  table.function("numba.cuda.popc", "x",
                 [](Call &call) { return bits(call, "count_ones"); });
  table.function("numba.cuda.clz", "x",
                 [](Call &call) { return bits(call, "leading_zeros"); });
  table.function("numba.cuda.brev", "x", [](Call &call) {
    if (!call.integer(0).element().isUnsigned() || call[0].element().bytes < 4)
      call.refuse(0, "a uint32 or a uint64");
    return bits(call, "reverse");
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
