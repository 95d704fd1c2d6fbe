// The binary interface of DLPack 1, both ways.

#include "Arrays.h"

#include "kjit/Support/Text.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>

using namespace kjit;
using namespace kjit::python;
using Tensor = nb::dlpack::dltensor;

namespace {
struct Version {
  uint32_t major = 1;
  uint32_t minor = 0;
};

struct Unversioned {
  static constexpr const char *name = "dltensor";
  static constexpr const char *usedName = "used_dltensor";

  Tensor tensor;
  void *manager;
  void (*deleter)(Unversioned *);
};

struct Versioned {
  static constexpr const char *name = "dltensor_versioned";
  static constexpr const char *usedName = "used_dltensor_versioned";
  static constexpr uint64_t readOnly = 1;

  Version version;
  void *manager;
  void (*deleter)(Versioned *);
  uint64_t flags;
  Tensor tensor;
};

/// `DLPackExchangeAPI`.
struct FunctionTable {
  Version version;
  const FunctionTable *older;
  void *unused[3];
  int (*describe)(PyObject *, Tensor *);
  int (*currentStream)(int32_t deviceType, int32_t deviceId, void **stream);
};

template <typename Managed>
struct Exported {
  Managed managed{};
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  nb::object owner;
};

enum DeviceType : uint8_t { Cpu = 1, Cuda = 2, Pinned = 3, CudaManaged = 13 };
} // namespace

/// NumPy's kind for each of DLPack's type codes; 'V' is bfloat16's.
static constexpr std::string_view kinds = "iuf?Vcb";

static char kindOf(const Tensor &tensor) {
  bool isPlain = tensor.dtype.code < kinds.size() && tensor.dtype.lanes == 1;
  return isPlain ? kinds[tensor.dtype.code] : '?';
}

static ArrayDescription describe(const Tensor &tensor) {
  int32_t device = tensor.device.device_type;
  if (device != Cpu && device != Cuda && device != Pinned &&
      device != CudaManaged)
    throw nb::buffer_error("the tensor is neither on the host nor on a CUDA "
                           "device; move it to one");
  ArrayDescription array{.isOnHost = device == Cpu || device == Pinned};
  uint8_t bytes = tensor.dtype.bits / 8;
  array.view = ArrayView::contiguous(
      reinterpret_cast<DevicePointer>(tensor.data) + tensor.byte_offset,
      {.bytes = bytes}, {tensor.shape, tensor.shape + tensor.ndim});
  if (tensor.strides)
    for (int32_t axis = 0; axis < tensor.ndim; ++axis)
      array.view.strides[axis] = tensor.strides[axis] * bytes;
  array.setElement(kindOf(tensor), bytes);
  if (!array.isOnHost)
    checkReachable(array.view);
  return array;
}

static const FunctionTable *tableOf(nb::handle type) {
  static PyObject *name =
      PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  constexpr const char *capsuleName = "dlpack_exchange_api";
  // Unlike getattr, this builds no exception for each array of CuPy.
  PyObject *capsule =
      _PyType_Lookup(reinterpret_cast<PyTypeObject *>(type.ptr()), name);
  if (!capsule || !PyCapsule_IsValid(capsule, capsuleName))
    return nullptr;
  const auto *table = static_cast<const FunctionTable *>(
      PyCapsule_GetPointer(capsule, capsuleName));
  while (table && table->version.major != Version().major)
    table = table->older;
  return table && table->describe ? table : nullptr;
}

/// PyTorch may leave a conjugation or a negation undone, and its table does not
/// say so.
static void checkMaterialised(nb::handle tensor) {
  static const std::array tests{PyUnicode_InternFromString("is_conj"),
                                PyUnicode_InternFromString("is_neg")};
  for (PyObject *test : tests)
    if (_PyType_Lookup(Py_TYPE(tensor.ptr()), test) &&
        isTrue(tensor.attr(nb::handle(test))()))
      throw nb::value_error("the tensor's memory does not hold its values yet; "
                            "pass tensor.resolve_conj().resolve_neg()");
}

std::optional<ArrayDescription>
python::readThroughDLPackTable(nb::handle object) {
  const FunctionTable *table = tableOf(object.type());
  if (!table)
    return std::nullopt;
  checkMaterialised(object);
  Tensor tensor;
  if (table->describe(object.ptr(), &tensor) != 0)
    throw nb::python_error();
  ArrayDescription array = describe(tensor);
  if (array.isOnHost)
    return array;
  void *stream = nullptr;
  if (table->currentStream(tensor.device.device_type, tensor.device.device_id,
                           &stream) != 0)
    throw nb::python_error();
  array.stream = reinterpret_cast<StreamHandle>(stream);
  return array;
}

template <typename Managed>
static void dispose(void *pointer) noexcept {
  auto *managed = static_cast<Managed *>(pointer);
  if (managed->deleter)
    managed->deleter(managed);
}

template <typename Managed>
static nb::tuple consume(nb::handle capsule) {
  auto *managed = static_cast<Managed *>(
      PyCapsule_GetPointer(capsule.ptr(), Managed::name));
  if (!managed)
    throw nb::python_error();
  PyCapsule_SetName(capsule.ptr(), Managed::usedName);
  nb::capsule owner(managed, dispose<Managed>);

  bool isReadOnly = false;
  if constexpr (std::is_same_v<Managed, Versioned>) {
    if (managed->version.major != Version().major)
      throw nb::buffer_error("the tensor needs a DLPack newer than version 1");
    isReadOnly = managed->flags & Versioned::readOnly;
  }
  const Tensor &tensor = managed->tensor;
  if (kindOf(tensor) == '?')
    throw nb::buffer_error("NumPy has no type for the tensor's elements");
  ArrayView view = describe(tensor).view;
  return nb::make_tuple(view.data, view.shape, view.strides,
                        concat(kindOf(tensor), tensor.dtype.bits / 8),
                        isReadOnly, owner);
}

template <typename Managed>
static nb::object produce(nb::handle owner, Tensor tensor, size_t itemBytes) {
  const auto &array = nb::cast<const ArrayDescription &>(owner);
  auto exported = std::make_unique<Exported<Managed>>();
  exported->owner = nb::borrow(owner);
  exported->shape = array.view.shape;
  for (int64_t stride : array.view.strides)
    exported->strides.push_back(stride / int64_t(itemBytes));
  tensor.data = reinterpret_cast<void *>(array.view.data);
  tensor.ndim = int32_t(exported->shape.size());
  tensor.shape = exported->shape.data();
  tensor.strides = exported->strides.data();

  Managed &managed = exported->managed;
  managed.tensor = tensor;
  managed.manager = exported.get();
  // A consumer may call it on any thread, and after the interpreter's end.
  managed.deleter = [](Managed *self) {
    if (!nb::is_alive())
      return;
    nb::gil_scoped_acquire gil;
    delete static_cast<Exported<Managed> *>(self->manager);
  };
  if constexpr (std::is_same_v<Managed, Versioned>)
    managed.flags = array.isReadOnly ? Versioned::readOnly : 0;

  PyObject *capsule =
      PyCapsule_New(&managed, Managed::name, [](PyObject *self) {
        if (PyCapsule_IsValid(self, Managed::name))
          dispose<Managed>(PyCapsule_GetPointer(self, Managed::name));
      });
  if (!capsule)
    throw nb::python_error();
  [[maybe_unused]] auto *ownedByCapsule = exported.release();
  return nb::steal(capsule);
}

void python::bindDLPack(nb::module_ &module) {
  module.def("consume_dlpack", [](nb::handle capsule) {
    return PyCapsule_IsValid(capsule.ptr(), Versioned::name)
               ? consume<Versioned>(capsule)
               : consume<Unversioned>(capsule);
  });
  module.def("produce_dlpack", [](nb::handle array, char kind, size_t itemBytes,
                                  int32_t deviceType, int32_t deviceId,
                                  bool versioned) {
    Tensor tensor;
    tensor.device = {deviceType, deviceId};
    tensor.dtype = {uint8_t(kinds.find(kind)), uint8_t(itemBytes * 8), 1};
    return versioned ? produce<Versioned>(array, tensor, itemBytes)
                     : produce<Unversioned>(array, tensor, itemBytes);
  });
}
