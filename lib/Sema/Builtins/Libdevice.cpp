// `cuda.libdevice`, and `cuda.cbrt`, which is one of its functions.

#include "kjit/Types/Libdevice.h"
#include "Builtins/Builtins.h"
#include "Promotion.h"

using namespace kjit;
using namespace kjit::sema;

static Value callLibdevice(Call &call, std::string_view name) {
  const auto &[ownName, function] = *libdeviceFunctions().find(name);
  Values inputs;
  for (size_t index = 0; index < function.parameters.size(); ++index)
    inputs.push_back(call.b.cast(call.real(index), function.parameters[index]));
  std::vector<Type> results;
  results.reserve(function.results.size());
  for (ScalarType type : function.results)
    results.push_back(Type::ofScalar(type));
  return call.b.emit(code::Libdevice{ownName}, inputs,
                     results.size() == 1
                         ? results[0]
                         : Type::ofItems(Type::Kind::Tuple, results));
}

void sema::addLibdeviceBuiltins(BuiltinTable &table) {
  for (const auto &entry : libdeviceFunctions())
    table.function(
        "numba.cuda.libdevice." + entry.first,
        std::array{"x", "x, y", "x, y, z"}[entry.second.parameters.size() - 1],
        [&entry](Call &call) { return callLibdevice(call, entry.first); });

  table.function("numba.cuda.cbrt", "x", [](Call &call) {
    ScalarType type = arithmeticType(call.real(0).element(), dtype::float32);
    return callLibdevice(call, type == dtype::float32 ? "cbrtf" : "cbrt");
  });
}
