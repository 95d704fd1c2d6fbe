// The binary interface of DLPack 1, both ways.

#include "Arrays.h"

#include "kjit/Support/Text.h"

#include <dlpack/dlpack.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <map>
#include <memory>

using namespace kjit;
using namespace kjit::python;
using Versioned = DLManagedTensorVersioned;
using Unversioned = DLManagedTensor;

static_assert(DLPACK_MAJOR_VERSION == 1);
/// Nothing that kjit exports needs a later one.
static constexpr DLPackVersion exportedVersion{1, 0};

template <typename Managed>
static constexpr bool isVersioned = std::is_same_v<Managed, Versioned>;
template <typename Managed>
static constexpr const char *freshName =
    isVersioned<Managed> ? "dltensor_versioned" : "dltensor";
template <typename Managed>
static constexpr const char *usedName =
    isVersioned<Managed> ? "used_dltensor_versioned" : "used_dltensor";

namespace {
template <typename Managed>
struct Exported {
  Managed managed;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  nb::object owner;
};
} // namespace

/// NumPy's kind for each of DLPack's type codes; 'V' is bfloat16's.
static constexpr std::string_view kinds = "iuf?Vcb";

static char kindOf(const DLTensor &tensor) {
  bool isPlain = tensor.dtype.code < kinds.size() && tensor.dtype.lanes == 1;
  return isPlain ? kinds[tensor.dtype.code] : '?';
}

static ArrayDescription describe(const DLTensor &tensor) {
  DLDeviceType device = tensor.device.device_type;
  if (device != kDLCPU && device != kDLCUDA && device != kDLCUDAHost &&
      device != kDLCUDAManaged)
    throw nb::buffer_error("the tensor is neither on the host nor on a CUDA "
                           "device; move it to one");
  bool isOnHost = device == kDLCPU || device == kDLCUDAHost;
  ArrayDescription array{
      .isOnHost = isOnHost,
      .loan = {.gpu = tensor.device.device_id, .isOrdered = !isOnHost}};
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

static const DLPackExchangeAPI *tableOf(nb::handle type) {
  static PyObject *name =
      PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  constexpr const char *capsuleName = "dlpack_exchange_api";
  // Unlike getattr, this builds no exception for each array of CuPy.
  PyObject *capsule =
      _PyType_Lookup(reinterpret_cast<PyTypeObject *>(type.ptr()), name);
  if (!capsule || !PyCapsule_IsValid(capsule, capsuleName))
    return nullptr;
  const auto *header = static_cast<const DLPackExchangeAPIHeader *>(
      PyCapsule_GetPointer(capsule, capsuleName));
  while (header && header->version.major != DLPACK_MAJOR_VERSION)
    header = header->prev_api;
  const auto *table = reinterpret_cast<const DLPackExchangeAPI *>(header);
  return table && table->dltensor_from_py_object_no_sync ? table : nullptr;
}

namespace {
struct TableLibrary final : Library {
  explicit TableLibrary(const DLPackExchangeAPI *table) : table(table) {}

  std::optional<StreamHandle> currentStream(const Loan &loan) const override {
    void *stream = nullptr;
    if (table->current_work_stream(kDLCUDA, loan.gpu, &stream) != 0)
      throw nb::python_error();
    return reinterpret_cast<StreamHandle>(stream);
  }

  const DLPackExchangeAPI *table;
};
} // namespace

static const Library *libraryOf(const DLPackExchangeAPI *table) {
  // A table lives as long as the process.
  static std::map<const DLPackExchangeAPI *, TableLibrary> libraries;
  return &libraries.try_emplace(table, table).first->second;
}

const Library *python::libraryOfDLPackTable(nb::handle type) {
  const DLPackExchangeAPI *table = tableOf(type);
  return table ? libraryOf(table) : nullptr;
}

ArrayDescription python::readThroughDLPackTable(nb::handle object) {
  const DLPackExchangeAPI *table = tableOf(object.type());
  if (!table)
    throw nb::type_error(
        "the tensor's class hides DLPack's table; pass a plain tensor");
  DLTensor tensor;
  if (table->dltensor_from_py_object_no_sync(object.ptr(), &tensor) != 0)
    throw nb::python_error();
  ArrayDescription array = describe(tensor);
  array.loan.library = libraryOf(table);
  array.loan.source = object;
  return array;
}

ArrayDescription python::readDLPackCapsule(nb::handle capsule) {
  const auto *managed = static_cast<const Unversioned *>(
      PyCapsule_GetPointer(capsule.ptr(), freshName<Unversioned>));
  if (!managed)
    throw nb::python_error();
  return describe(managed->dl_tensor);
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
      PyCapsule_GetPointer(capsule.ptr(), freshName<Managed>));
  if (!managed)
    throw nb::python_error();
  PyCapsule_SetName(capsule.ptr(), usedName<Managed>);
  nb::capsule owner(managed, dispose<Managed>);

  bool isReadOnly = false;
  if constexpr (isVersioned<Managed>) {
    if (managed->version.major != DLPACK_MAJOR_VERSION)
      throw nb::buffer_error("the tensor needs a DLPack newer than version 1");
    // What is written to a copy would never reach the producer's array.
    isReadOnly = managed->flags & (DLPACK_FLAG_BITMASK_READ_ONLY |
                                   DLPACK_FLAG_BITMASK_IS_COPIED);
  }
  const DLTensor &tensor = managed->dl_tensor;
  if (kindOf(tensor) == '?')
    throw nb::buffer_error("NumPy has no type for the tensor's elements");
  ArrayView view = describe(tensor).view;
  return nb::make_tuple(view.data, view.shape, view.strides,
                        concat(kindOf(tensor), tensor.dtype.bits / 8),
                        isReadOnly, owner);
}

template <typename Managed>
static nb::object produce(nb::handle owner, DLTensor tensor,
                          std::vector<int64_t> shape,
                          std::vector<int64_t> strides, uint64_t flags) {
  auto exported = std::make_unique<Exported<Managed>>();
  exported->owner = nb::borrow(owner);
  exported->shape = std::move(shape);
  exported->strides = std::move(strides);
  tensor.ndim = int32_t(exported->shape.size());
  tensor.shape = exported->shape.data();
  tensor.strides = exported->strides.data();

  Managed &managed = exported->managed;
  managed.dl_tensor = tensor;
  managed.manager_ctx = exported.get();
  // A consumer may call it on any thread, and after the interpreter's end.
  managed.deleter = [](Managed *self) {
    if (!nb::is_alive())
      return;
    nb::gil_scoped_acquire gil;
    delete static_cast<Exported<Managed> *>(self->manager_ctx);
  };
  if constexpr (isVersioned<Managed>) {
    managed.version = exportedVersion;
    managed.flags = flags;
  }

  PyObject *capsule =
      PyCapsule_New(&managed, freshName<Managed>, [](PyObject *self) {
        if (PyCapsule_IsValid(self, freshName<Managed>))
          dispose<Managed>(PyCapsule_GetPointer(self, freshName<Managed>));
      });
  if (!capsule)
    throw nb::python_error();
  [[maybe_unused]] auto *ownedByCapsule = exported.release();
  return nb::steal(capsule);
}

void python::bindDLPack(nb::module_ &module) {
  module.def("consume_dlpack", [](nb::handle capsule) {
    return PyCapsule_IsValid(capsule.ptr(), freshName<Versioned>)
               ? consume<Versioned>(capsule)
               : consume<Unversioned>(capsule);
  });
  module.def(
      "produce_dlpack",
      [](nb::handle owner, uintptr_t address, const std::vector<int64_t> &shape,
         const std::vector<int64_t> &strides, char kind, size_t itemBytes,
         int32_t deviceType, int32_t deviceId, bool versioned, bool isReadOnly,
         bool isCopy) {
        DLTensor tensor{
            .data = reinterpret_cast<void *>(address),
            .device = {DLDeviceType(deviceType), deviceId},
            .dtype = {uint8_t(kinds.find(kind)), uint8_t(itemBytes * 8), 1}};
        uint64_t flags = (isReadOnly ? DLPACK_FLAG_BITMASK_READ_ONLY : 0) |
                         (isCopy ? DLPACK_FLAG_BITMASK_IS_COPIED : 0);
        return (versioned ? produce<Versioned>
                          : produce<Unversioned>)(owner, tensor, shape, strides,
                                                  flags);
      });
}
