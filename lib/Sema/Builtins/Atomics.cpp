// CUDA's atomics.

#include "Builtins/Builtins.h"
#include "Values/Indexing.h"
#include "Values/Reinterpret.h"

using namespace kjit;
using namespace kjit::sema;

/// `values` are the indices of the arguments that follow the element.
static Value atomic(Call &call, std::string_view kind, const Value &index,
                    std::initializer_list<size_t> values) {
  Builder &b = call.b;
  ScalarType element = call.array(0).element();
  bool takesFloats = !kind.starts_with("bit_") && kind != "compare_exchange";
  if (!(element.isInteger() && element.bytes >= 4) &&
      !(takesFloats && element.isFloat()))
    call.refuse(0, takesFloats
                       ? "an array of 32- or 64-bit integers, or of floats"
                       : "an array of 32- or 64-bit integers");
  if (kind.ends_with("crement") && !element.isUnsigned())
    call.refuse(0, "an array of uint32 or uint64");
  requireWritable(b, call[0]);
  requireAligned(b, call[0]);
  if (call[0].type.array().space == AddressSpace::Local)
    b.fail("atomic-on-local"_diag, "a GPU has no atomics on local arrays, and "
                                   "no other thread sees one; assign to it");
  // numba-cuda casts a lone index, such as a bin that `math.floor` gave.
  bool casts = index.type.isScalar() && !index.type.isInteger();
  std::optional<Values> operands =
      elementOperands(b, call[0], casts ? b.cast(index, dtype::int64) : index);
  if (!operands)
    b.fail("bad-index"_diag, "an atomic needs an integer for each of the ",
           counted(call[0].rank(), "dimension"), " of its array, not ",
           index.type);
  for (size_t value : values)
    operands->push_back(b.cast(call.real(value), element));
  return b.emit(code::Atomic{kind}, *operands, Type::ofScalar(element));
}

void sema::addAtomicBuiltins(BuiltinTable &table) {
  const std::pair<const char *, std::string_view> updates[] = {
      {"add", "add"},        {"sub", "sub"},       {"min", "min"},
      {"max", "max"},        {"and_", "bit_and"},  {"or_", "bit_or"},
      {"xor", "bit_xor"},    {"exch", "exchange"}, {"nanmin", "nan_min"},
      {"nanmax", "nan_max"}, {"inc", "increment"}, {"dec", "decrement"}};
  for (auto update : updates)
    table.function(
        concat("numba.cuda.atomic.", update.first), "ary, idx, val",
        [=](Call &call) { return atomic(call, update.second, call[1], {2}); });
  table.function("numba.cuda.atomic.cas", "ary, idx, old, val", [](Call &call) {
    return atomic(call, "compare_exchange", call[1], {3, 2});
  });
  table.function(
      "numba.cuda.atomic.compare_and_swap", "ary, old, val", [](Call &call) {
        return atomic(call, "compare_exchange", Value::integer(0), {2, 1});
      });
}
