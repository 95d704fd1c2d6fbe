// The limits of NumPy's types.

#include "Builtins/Builtins.h"
#include "Constants/Libraries.h"

using namespace kjit;
using namespace kjit::sema;

void sema::addNumPyBuiltins(BuiltinTable &table) {
  table.function("numpy.finfo", "dtype", [](Call &call) {
    if (!call.dtype(0).isInexact())
      call.refuse(0, "a float type");
    return Value{limitsOf(call.dtype(0).part())};
  });
  table.function("numpy.iinfo", "dtype", [](Call &call) {
    if (!call.dtype(0).isInteger())
      call.refuse(0, "an integer type");
    return Value{limitsOf(call.dtype(0))};
  });
}
