// CUDA's shared, local and constant arrays.

#include "Builtins/Builtins.h"

#include "llvm/Support/MathExtras.h"

using namespace kjit;
using namespace kjit::sema;

namespace {

/// The constant shape and the type that `cuda.shared.array` and
/// `cuda.local.array` take.
struct StaticArray {
  StaticArray(Call &call, AddressSpace space) {
    ScalarType element = call.dtype(1);
    uint64_t size = element.bytes;
    for (const Value &extent : call.shape(0)) {
      std::optional<int64_t> known = extent.type.constantInteger();
      if (!known)
        call.b.fail("shape-not-constant"_diag,
                    "this array's shape must be known at compile time; use a "
                    "module constant, or ",
                    space == AddressSpace::Shared
                        ? "shape 0 for dynamic shared memory"
                        : "np.empty");
      if (*known < 0 || *known > INT32_MAX / 2)
        call.b.fail("bad-shape"_diag, "an extent cannot be ", *known);
      shape.push_back(*known);
      size = llvm::SaturatingMultiply(size, uint64_t(*known));
    }
    bytes = int64_t(std::min<uint64_t>(size, INT32_MAX));
    type = Type::ofArray(element, {unsigned(shape.size()), Layout::C, space});
  }

  std::vector<int64_t> shape;
  int64_t bytes;
  Type type;
};

} // namespace

void sema::addMemoryBuiltins(BuiltinTable &table) {
  table.function("numba.cuda.shared.array", "shape, dtype", [](Call &call) {
    StaticArray array(call, AddressSpace::Shared);
    if (array.shape == std::vector<int64_t>{0})
      return call.b.emit(code::DynamicShared{}, {}, array.type);
    return call.b.emit(
        code::Shared{call.b.reserveShared(array.bytes), array.shape}, {},
        array.type);
  });
  table.function("numba.cuda.local.array", "shape, dtype", [](Call &call) {
    StaticArray array(call, AddressSpace::Local);
    call.b.reserveLocal(array.bytes);
    return call.b.emit(code::Local{array.shape}, {}, array.type);
  });

  table.function("numba.cuda.const.array_like", "ndarray", [](Call &call) {
    if (!call.array(0).type.array.readOnly)
      call.refuse(0, "a NumPy array that the kernel captures");
    return call[0];
  });
}
