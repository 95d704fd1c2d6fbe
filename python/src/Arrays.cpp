#include "Arrays.h"

#include "Launching.h"

#include "kjit/Host/Launch/Overloads.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>

using namespace kjit;
using namespace kjit::python;

void ArrayDescription::setElement(char kind, size_t bytes) {
  const auto *found = std::ranges::find_if(dtype::all, [&](ScalarType type) {
    return type.kindLetter() == kind && type.bytes == bytes;
  });
  hasElement = found != dtype::all.end();
  if (hasElement)
    view.element = *found;
}

/// `text` is as in "<f4".
static void setTypeString(ArrayDescription &array, std::string_view text) {
  std::optional<ScalarType> type = ScalarType::fromTypeString(text);
  array.hasElement = type.has_value();
  if (type)
    array.view.element = *type;
}

namespace {
/// NumPy's `PyArrayInterface`.
struct ArrayStruct {
  static constexpr int nativeByteOrder = 0x200;
  static constexpr int writable = 0x400;

  int two;
  int rank;
  char kind;
  int itemBytes;
  int flags;
  const intptr_t *shape;
  const intptr_t *strides;
  void *data;
};
} // namespace

ArrayDescription python::readNumPy(nb::handle object, nb::object &holder) {
  static PyObject *name = PyUnicode_InternFromString("__array_struct__");
  holder = nb::getattr(object, name);
  const auto *given = static_cast<const ArrayStruct *>(
      PyCapsule_GetPointer(holder.ptr(), nullptr));
  if (!given)
    throw nb::python_error();
  ArrayDescription array{
      .view = {.data = reinterpret_cast<DevicePointer>(given->data),
               .shape = {given->shape, given->shape + given->rank},
               .strides = {given->strides, given->strides + given->rank}},
      .isOnHost = true,
      .isReadOnly = !(given->flags & ArrayStruct::writable)};
  // The struct has no unit for a time, and takes bfloat16 for raw bytes.
  if (given->kind == 'V' || given->kind == 'm' || given->kind == 'M')
    setTypeString(array, nb::str(object.attr("dtype").attr("str")).c_str());
  else if (given->flags & ArrayStruct::nativeByteOrder)
    array.setElement(given->kind, given->itemBytes);
  return array;
}

template <typename T>
static T readItem(nb::handle item, const char *key) {
  T value{};
  if (!nb::try_cast(item, value))
    nb::raise_type_error("'%s' in __cuda_array_interface__ is %s", key,
                         nb::repr(item).c_str());
  return value;
}

static nb::dict itemsOf(nb::handle interface) {
  if (!PyDict_Check(interface.ptr()))
    throw nb::type_error("__cuda_array_interface__ must be a dict");
  return nb::borrow<nb::dict>(interface);
}

static std::optional<StreamHandle> readNamedStream(nb::handle interface) {
  nb::object item = itemsOf(interface).get("stream", nb::none());
  auto stream = readItem<std::optional<StreamHandle>>(item, "stream");
  if (stream && !mayBeStream(*stream))
    nb::raise_type_error("'stream' in __cuda_array_interface__ is %s",
                         nb::repr(item).c_str());
  return stream;
}

ArrayDescription python::readCudaInterface(nb::handle interface) {
  nb::dict items = itemsOf(interface);
  auto get = [&](const char *key) { return items.get(key, nb::none()); };
  if (!get("mask").is_none()) {
    PyErr_SetString(PyExc_NotImplementedError,
                    "Masked arrays are not supported; pass the data and the "
                    "mask apart");
    throw nb::python_error();
  }

  ArrayDescription array;
  nb::object typeString = get("typestr");
  setTypeString(array, readItem<std::string_view>(typeString, "typestr"));
  auto data = readItem<nb::sequence>(get("data"), "data");
  array.isReadOnly = isTrue(data[1]);
  // An empty array may have None.
  auto address = readItem<std::optional<DevicePointer>>(data[0], "data");
  array.view = ArrayView::contiguous(
      address.value_or(0), array.view.element,
      readItem<std::vector<int64_t>>(get("shape"), "shape"));
  if (nb::object strides = get("strides"); !strides.is_none())
    array.view.strides = readItem<std::vector<int64_t>>(strides, "strides");
  array.loan.fixedStream = readNamedStream(interface);
  if (array.view.strides.size() != array.view.shape.size())
    throw nb::value_error("__cuda_array_interface__ must give one stride for "
                          "each axis");
  checkReachable(array.view);
  return array;
}

nb::object python::moduleOfInstance(nb::handle object, nb::handle name,
                                    const char *className) {
  nb::object module =
      nb::borrow(PyDict_GetItem(PyImport_GetModuleDict(), name.ptr()));
  if (!module)
    return {};
  nb::object type = nb::getattr(module, className, nb::none());
  bool isInstance =
      PyType_Check(type.ptr()) &&
      PyObject_TypeCheck(object.ptr(),
                         reinterpret_cast<PyTypeObject *>(type.ptr()));
  return isInstance ? module : nb::object();
}

std::optional<ArrayDescription> python::readLibraryArray(nb::handle object) {
  if (isCuPyArray(object))
    return readCuPy(object);
  if (std::optional<ArrayDescription> tensor = readPyTorch(object))
    return tensor;
  if (libraryOfDLPackTable(object.type()))
    return readThroughDLPackTable(object);
  return std::nullopt;
}

std::optional<ArrayDescription> python::readLentArray(nb::handle object,
                                                      nb::object &interface) {
  if (std::optional<ArrayDescription> array = readLibraryArray(object))
    return array;
  static PyObject *name =
      PyUnicode_InternFromString("__cuda_array_interface__");
  nb::object found = nb::steal(PyObject_GetAttr(object.ptr(), name));
  if (!found && !PyErr_ExceptionMatches(PyExc_AttributeError))
    throw nb::python_error();
  PyErr_Clear();
  if (!found || found.is_none())
    return std::nullopt;
  interface = std::move(found);
  ArrayDescription array = readCudaInterface(interface);
  if (isCuPyArray(object))
    array.loan = loanOfCuPy(object);
  return array;
}

namespace {
/// An array's interface is asked anew, as the stream that it named may be gone.
struct AnyLibrary final : Library {
  std::optional<StreamHandle> currentStream(const Loan &loan) const override {
    return readNamedStream(
        nb::getattr(loan.source, "__cuda_array_interface__"));
  }
  bool hasStreamOfThread() const override { return false; }
};
} // namespace

Loan python::loanOf(nb::handle object) {
  static const AnyLibrary any;
  return isCuPyArray(object) ? loanOfCuPy(object) : Loan{&any, object};
}

template <typename Number>
static bool isFloat32(const std::byte *address) {
  Number number;
  std::memcpy(&number, address, sizeof number);
  return static_cast<long double>(float(number)) == number;
}

/// Whether the type holds each number of a contiguous NumPy array.
static bool allFit(nb::handle values, std::string_view typeString,
                   bool mayRound) {
  nb::object holder;
  ArrayDescription array = readNumPy(values, holder);
  std::optional<ScalarType> type = ScalarType::fromTypeString(typeString);
  if (!array.hasElement || !type || type->isTime())
    return false;
  ScalarType element = array.view.element;
  const auto *data = reinterpret_cast<const std::byte *>(array.view.data);
  for (int64_t index = 0; index < array.view.shape.at(0); ++index) {
    const std::byte *item = data + index * element.bytes;
    // A `Scalar` is slow, and most long arrays here are NumPy's default types.
    if (*type == dtype::float32 &&
        ((element == dtype::float64 && isFloat32<double>(item)) ||
         (element == dtype::int64 && isFloat32<int64_t>(item))))
      continue;
    Scalar value = loadScalar(element, item);
    if (!fitsExactly(value, *type) && !(mayRound && convert(value, *type)))
      return false;
  }
  return true;
}

void python::bindArrays(nb::module_ &module) {
  bindLoans(module);
  nb::class_<ArrayDescription>(module, "ArrayBase")
      .def("__init__",
           [](ArrayDescription *self, DevicePointer data,
              std::vector<int64_t> shape, std::vector<int64_t> strides,
              std::string_view typeString, bool isReadOnly,
              std::optional<Loan> loan, std::optional<const Device *> home) {
             if (shape.size() != strides.size())
               throw nb::value_error("an array needs one stride for each axis");
             new (self)
                 ArrayDescription{.view = {.data = data,
                                           .shape = std::move(shape),
                                           .strides = std::move(strides)},
                                  .isReadOnly = isReadOnly,
                                  .loan = loan.value_or(Loan()),
                                  .home = home.value_or(nullptr)};
             setTypeString(*self, typeString);
           })
      .def_ro("_readonly", &ArrayDescription::isReadOnly)
      .def_prop_ro("_loan",
                   [](const ArrayDescription &self) { return self.loan; })
      .def_prop_ro("_address",
                   [](const ArrayDescription &self) { return self.view.data; });

  bindLentArrays(module);
  module.def("all_fit", allFit);
}
