// CuPy builds a dictionary for each use of the CUDA Array Interface, which
// costs as much as the launch. Its public attributes say the same.

#include "Arrays.h"

using namespace kjit;
using namespace kjit::python;

static nb::handle intern(const char *name) {
  return PyUnicode_InternFromString(name);
}

namespace {
/// The GIL guards it, and its references are never given up.
struct CuPy final : Library {
  std::optional<StreamHandle> currentStream(const Loan &loan) const override {
    static nb::handle ptr = intern("ptr");
    return nb::cast<StreamHandle>(getCurrentStream().attr(ptr));
  }

  PyTypeObject *arrayType = nullptr;
  nb::handle getCurrentStream;
  std::vector<std::pair<nb::handle, ScalarType>> elements;
};
} // namespace

static CuPy cupy;

bool python::isCuPyArray(nb::handle object) {
  if (cupy.arrayType)
    return PyObject_TypeCheck(object.ptr(), cupy.arrayType);
  static nb::handle name = intern("cupy");
  nb::object module = moduleOfInstance(object, name, "ndarray");
  if (!module)
    return false;
  cupy.getCurrentStream =
      nb::getattr(module.attr("cuda"), "get_current_stream").release();
  cupy.arrayType = reinterpret_cast<PyTypeObject *>(
      nb::getattr(module, "ndarray").release().ptr());
  return true;
}

Loan python::loanOfCuPy(nb::handle array) { return {&cupy, array}; }

static std::optional<ScalarType> elementOf(nb::handle type) {
  for (auto [known, element] : cupy.elements)
    if (known.is(type))
      return element;
  std::optional<ScalarType> element =
      ScalarType::fromTypeString(nb::str(type.attr("str")).c_str());
  // NumPy has one object for each usual type, but a program can make more.
  constexpr size_t mostKept = 32;
  if (element && cupy.elements.size() < mostKept)
    cupy.elements.emplace_back(type.inc_ref(), *element);
  return element;
}

static std::vector<int64_t> readIntegers(const nb::object &items) {
  auto tuple = nb::cast<nb::tuple>(items);
  std::vector<int64_t> integers(tuple.size());
  for (size_t index = 0; index < integers.size(); ++index)
    integers[index] = nb::cast<int64_t>(tuple[index]);
  return integers;
}

std::optional<ArrayDescription> python::readCuPy(nb::handle object) {
  static nb::handle dtype = intern("dtype");
  static nb::handle data = intern("data");
  static nb::handle ptr = intern("ptr");
  static nb::handle shape = intern("shape");
  static nb::handle strides = intern("strides");
  std::optional<ScalarType> element = elementOf(object.attr(dtype));
  if (!element)
    return std::nullopt;
  ArrayDescription array{
      .view = {nb::cast<DevicePointer>(object.attr(data).attr(ptr)), *element,
               readIntegers(object.attr(shape)),
               readIntegers(object.attr(strides))},
      .hasElement = true,
      .loan = loanOfCuPy(object)};
  checkReachable(array.view);
  return array;
}
