#include "Arrays.h"
#include "Launching.h"

#include "kjit/Support/Text.h"

using namespace kjit;
using namespace kjit::python;

namespace {
/// The base of the class `Stream`.
struct StreamBase {
  StreamHandle handle;
};
} // namespace

/// Too large a value is clipped, and then refused by the launch.
static std::optional<int64_t> readInteger(nb::handle object) {
  if (!PyIndex_Check(object.ptr()))
    return std::nullopt;
  Py_ssize_t value = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred())
    throw nb::python_error();
  return value;
}

static Dim3 readSize(nb::handle object, const char *name) {
  bool isSequence = PyTuple_Check(object.ptr()) || PyList_Check(object.ptr());
  auto listed = [&] {
    return nb::repr(nb::list(isSequence ? object : nb::make_tuple(object)));
  };
  auto axis = [&](nb::handle item) {
    std::optional<int64_t> value = readInteger(item);
    if (!value)
      nb::raise_type_error("%s must be a sequence of integers, got %s", name,
                           listed().c_str());
    return *value;
  };
  if (!isSequence)
    return {axis(object)};

  size_t rank = nb::len(object);
  if (rank < 1 || rank > 3)
    throw nb::value_error(
        concat(name, " must be a sequence of 1, 2 or 3 integers, got ",
               listed().c_str())
            .c_str());
  return {axis(object[0]), rank > 1 ? axis(object[1]) : 1,
          rank > 2 ? axis(object[2]) : 1};
}

/// An int, a ctypes pointer or integer, or an object of cuda-bindings.
static std::optional<uintptr_t> readAddress(nb::handle object) {
  nb::object number = nb::borrow(object);
  if (nb::hasattr(object, "_type_") && nb::hasattr(object, "value"))
    number = object.attr("value");
  else if (nb::hasattr(object, "getPtr") && nb::hasattr(object, "__int__"))
    number = nb::int_(object);
  uintptr_t address = 0;
  if (number.is_none() ||
      (PyIndex_Check(number.ptr()) && nb::try_cast(number, address)))
    return address;
  return std::nullopt;
}

bool python::isOn(PyObject *name) {
  static PyObject *settings = nullptr;
  if (!settings)
    settings =
        PyModule_GetDict(nb::module_::import_("kjit._config").release().ptr());
  PyObject *value = PyDict_GetItem(settings, name);
  return value && isTrue(value);
}

static constexpr StreamHandle legacyStream = 1;
static constexpr StreamHandle perThreadStream = 2;

/// What 0 stands for.
static StreamHandle defaultStream() {
  static PyObject *name =
      PyUnicode_InternFromString("CUDA_PER_THREAD_DEFAULT_STREAM");
  return isOn(name) ? perThreadStream : 0;
}

bool python::isDefaultStream(StreamHandle stream) {
  return isSameStream(stream, 0) ||
         (stream == perThreadStream && defaultStream());
}

bool python::mayBeStream(StreamHandle handle) {
  // Past the three default streams a handle is an address. A small number is
  // more likely the shared memory's size in the wrong place, and would crash
  // the driver.
  constexpr StreamHandle lowestAddress = 1 << 20;
  return handle <= perThreadStream || handle >= lowestAddress;
}

StreamHandle python::readStream(nb::handle stream) {
  if (!stream || stream.is_none() ||
      (PyLong_CheckExact(stream.ptr()) && !isTrue(stream)))
    return defaultStream();
  if (StreamBase *ours = nullptr; nb::try_cast(stream, ours, false))
    return ours->handle ? ours->handle : defaultStream();
  if (nb::object protocol = nb::getattr(stream, "__cuda_stream__", nb::none());
      !protocol.is_none()) {
    // The protocol's first draft made it an attribute.
    nb::object answer =
        PyCallable_Check(protocol.ptr()) ? protocol() : protocol;
    // Another library's 0 is the legacy stream, whatever ours is.
    if (StreamHandle handle = 0;
        nb::try_cast(answer[1], handle) && mayBeStream(handle))
      return !handle && defaultStream() ? legacyStream : handle;
  }
  std::optional<uintptr_t> handle = readAddress(stream);
  if (handle && mayBeStream(*handle))
    return *handle ? *handle : defaultStream();
  nb::raise_type_error(
      "%s is not a stream; give 0, a cuda.stream(), or a stream's handle",
      nb::repr(stream).c_str());
}

LaunchSettings LaunchSettings::parse(nb::handle grid, nb::handle block,
                                     nb::handle stream,
                                     nb::handle sharedBytes) {
  std::optional<int64_t> shared = sharedBytes ? readInteger(sharedBytes) : 0;
  if (!shared)
    nb::raise_type_error(
        "the bytes of shared memory must be an integer, got %s",
        nb::repr(sharedBytes).c_str());
  return {{readSize(grid, "griddim"), readSize(block, "blockdim"), *shared,
           readStream(stream)},
          nb::borrow(stream)};
}

LaunchSettings LaunchSettings::parseSubscript(nb::handle subscript) {
  bool isSequence =
      PyTuple_Check(subscript.ptr()) || PyList_Check(subscript.ptr());
  nb::tuple items = isSequence ? nb::tuple(subscript) : nb::tuple();
  if (items.size() < 2 || items.size() > 4)
    throw nb::value_error("a launch must specify at least the griddim and "
                          "blockdim: kernel[grid, block, stream, shared]");
  auto item = [&](size_t index) {
    return index < items.size() ? nb::handle(items[index]) : nb::handle();
  };
  return parse(item(0), item(1), item(2), item(3));
}

void python::bindLaunchSettings(nb::module_ &module) {
  nb::class_<StreamBase>(module, "StreamBase")
      .def(nb::init<StreamHandle>())
      .def_ro("handle", &StreamBase::handle);
  module.def(
      "address_of",
      [](nb::handle object) {
        std::optional<uintptr_t> address = readAddress(object);
        if (!address)
          nb::raise_type_error("%s is not an address; give an int, a ctypes "
                               "value or an object of cuda-bindings",
                               nb::repr(object).c_str());
        return *address;
      },
      nb::arg().none());
  module.def("stream_handle", readStream, nb::arg().none());
}
