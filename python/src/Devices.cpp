#include "Arrays.h"
#include "Callbacks.h"
#include "CompilerObjects.h"
#include "Launching.h"
#include "PluginResource.h"

#include "kjit/Cuda/Machine.h"
#include "kjit/Host/Selection.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Settings.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>

using namespace kjit;
using namespace kjit::python;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using Yielding = nb::call_guard<YieldToCallbacks>;

namespace {
/// The base of the class `MemoryPointer`, which gives it the buffer protocol.
struct MemoryBase {
  /// 0 unless the host can use the memory.
  uintptr_t hostAddress;
  size_t size;
};
} // namespace

static int exportBytes(PyObject *self, Py_buffer *view, int flags) {
  const auto *memory = nb::inst_ptr<MemoryBase>(self);
  if (!nb::inst_ready(self) || !memory->hostAddress) {
    view->obj = nullptr;
    PyErr_SetString(PyExc_BufferError, "the host cannot use a device's memory");
    return -1;
  }
  return PyBuffer_FillInfo(view, self,
                           reinterpret_cast<void *>(memory->hostAddress),
                           Py_ssize_t(memory->size), /*readonly=*/0, flags);
}

static SelectedDevices chooseDevices() {
  if (settings::numbaDisableCuda.read())
    throw Error("no-gpu"_diag,
                "CUDA is disabled due to setting NUMBA_DISABLE_CUDA=1");
  return selectDevices(defaultDeviceRequest());
}

static void printErrorsOf(DeviceSet &devices) {
  for (const KernelError &error : devices.takeKernelErrors())
    std::fprintf(
        stderr,
        "kjit: a kernel raised, and the program never waited for it:\n%s",
        error.what());
}

/// Never destroyed: the driver may be gone before the process's destructors.
static const SelectedDevices &selection() {
  static const auto *selected = [] {
    auto *chosen = new SelectedDevices(chooseDevices());
    // After all that Python runs at its exit, which may still launch or wait.
    Py_AtExit([] { printErrorsOf(*selection().devices); });
    return chosen;
  }();
  return *selected;
}

/// Asking what there is needs no notice; running on the CPU does.
static DeviceSet &devicesForWork() {
  static bool noticeGiven = false;
  const auto &[devices, fallbackReason] = selection();
  if (!fallbackReason.empty() && !std::exchange(noticeGiven, true))
    PySys_FormatStderr("kjit: note: running on the CPU: %s\n",
                       fallbackReason.c_str());
  return *devices;
}

std::shared_ptr<Device> python::currentDevice() {
  return devicesForWork().current();
}

void python::checkReachable(const ArrayView &array) {
  // A GPU cannot tell, and to find the current one costs calls of the driver.
  auto mayReach = [](DevicePointer address) {
    return selection().devices->kind() == DeviceKind::Cuda ||
           currentDevice()->memory().mayReach(address);
  };
  if (!array.isEmpty() && !(array.data && mayReach(array.data)))
    throw nb::value_error("the current device cannot reach the array's memory; "
                          "an array on a GPU needs KJIT_DEVICE=cuda");
}

/// Python's `Device` has the methods of all the device's parts.
template <auto Part, typename Class, typename Result, typename... Parameters>
static auto through(Result (Class::*method)(Parameters...)) {
  return [method](Device &self, Parameters... arguments) {
    return ((self.*Part)().*method)(arguments...);
  };
}

static void bindDeviceSet(nb::module_ &module) {
  module.def("is_cpu",
             [] { return selection().devices->kind() == DeviceKind::Cpu; });
  module.def("fallback_reason", [] { return selection().fallbackReason; });
  module.def("device_count", [] { return selection().devices->count(); });
  module.def("device_identity", [](int ordinal) {
    auto [name, uuid] = selection().devices->identity(ordinal);
    return nb::make_tuple(name, nb::bytes(uuid.data(), uuid.size()));
  });
  module.def("device_attribute", [](int ordinal, int which) {
    return selection().devices->attribute(ordinal, which);
  });
  module.def("open_device",
             [](int ordinal) { return devicesForWork().open(ordinal); });
  module.def("can_access_peer", [](int ordinal, int peer) {
    return selection().devices->canAccessPeer(ordinal, peer);
  });
  module.def("adopt_context",
             [](uintptr_t context) { return devicesForWork().adopt(context); });
  module.def("active_device", [] { return selection().devices->active(); });
  module.def(
      "activate_device",
      [](const Device *device) { devicesForWork().activate(device); },
      nb::arg().none());
  module.def("push_device",
             [](const Device &device) { devicesForWork().push(device); });
}

static void bindMemory(nb::module_ &module, nb::class_<Device> &device) {
  static const PyType_Slot slots[] = {
      {Py_bf_getbuffer, reinterpret_cast<void *>(exportBytes)}, {}};
  nb::class_<MemoryBase>(module, "MemoryBase", nb::type_slots(slots))
      .def(nb::init<uintptr_t, size_t>())
      .def_ro("host_pointer", &MemoryBase::hostAddress)
      .def_ro("size", &MemoryBase::size);
  nb::class_<Buffer>(module, "Buffer")
      .def_prop_ro("address", &Buffer::data)
      .def_prop_ro("size", &Buffer::size)
      .def("free", [](Buffer &self) {
        Buffer last = std::exchange(self, {});
        nb::gil_scoped_release release;
        last = {};
      });

  device
      .def("allocate", through<&Device::memory>(&Memory::allocate),
           WithoutGil())
      .def(
          "trim", [](Device &self) { self.memory().resource()->trim(); },
          WithoutGil())
      .def(
          "allocate_with",
          [](Device &self, nb::handle allocate) {
            auto resource =
                allocate.is_none() ? nullptr : resourceOver(allocate);
            nb::gil_scoped_release release;
            self.memory().setResource(std::move(resource));
          },
          nb::arg().none())
      .def("allocate_managed",
           through<&Device::memory>(&Memory::allocateManaged), WithoutGil())
      .def(
          "allocate_pinned",
          [](Device &self, size_t bytes, bool mapped, bool portable,
             bool writeCombined) {
            return self.memory().allocatePinned(
                bytes, {mapped, portable, writeCombined});
          },
          WithoutGil())
      .def(
          "pin",
          [](Device &self, nb::object owner, uintptr_t address, size_t bytes,
             bool mapped) {
            // Unpinning may be put off, and the pages must stay until then.
            auto held = std::make_shared<Held>(std::move(owner));
            nb::gil_scoped_release release;
            return self.memory().pin(
                {reinterpret_cast<std::byte *>(address), bytes},
                {.mapped = mapped, .owner = std::move(held)});
          },
          nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
      .def("retire",
           [](Device &self, nb::object object) {
             auto held = std::make_shared<Held>(std::move(object));
             nb::gil_scoped_release release;
             self.memory().retire(std::move(held));
           })
      .def(
          "release_retired",
          [](Device &self, nb::handle retireMore) {
            nb::gil_scoped_release release;
            if (retireMore.is_none())
              return self.memory().releaseRetired();
            self.memory().releaseRetired([&] {
              nb::gil_scoped_acquire gil;
              retireMore();
            });
          },
          nb::arg().none())
      .def("mapped_address", through<&Device::memory>(&Memory::mappedAddress),
           Yielding())
      .def(
          "memory_info",
          [](Device &self) {
            MemoryInfo info = self.memory().info();
            return std::pair(info.free, info.total);
          },
          Yielding())
      .def("copy", through<&Device::streams>(&Streams::enqueueCopy),
           WithoutGil())
      .def("fill", through<&Device::streams>(&Streams::enqueueFill),
           WithoutGil());
}

static void bindSharing(nb::class_<Device> &device) {
  device
      .def("enable_peer_access",
           through<&Device::sharing>(&MemorySharing::enablePeerAccess),
           Yielding())
      .def(
          "allocation_around",
          [](Device &self, DevicePointer address) {
            auto [start, bytes] = self.sharing().allocationAround(address);
            return std::pair(start, start + bytes);
          },
          Yielding())
      .def("export_memory",
           [](Device &self, DevicePointer address) {
             auto [bytes, offset] = [&] {
               YieldToCallbacks yield;
               return self.sharing().exportMemory(address);
             }();
             return nb::make_tuple(nb::bytes(bytes.data(), bytes.size()),
                                   offset);
           })
      .def("import_memory", [](Device &self, const nb::bytes &bytes,
                               uint64_t offset, size_t size) {
        IpcHandle handle{.offset = offset};
        if (bytes.size() != handle.bytes.size())
          throw nb::value_error("an IPC handle has 64 bytes");
        std::copy_n(bytes.c_str(), bytes.size(), handle.bytes.begin());
        YieldToCallbacks yield;
        return self.sharing().importMemory(handle, size);
      });
}

static void addCallback(Device &device, StreamHandle stream,
                        nb::object function) {
  auto call = [held = function.ptr()](int status) {
    // A daemon thread may add one that comes too late.
    if (!Py_IsInitialized())
      return;
    nb::gil_scoped_acquire gil;
    nb::object callback = nb::steal(held);
    try {
      callback(status);
    } catch (nb::python_error &error) {
      error.discard_as_unraisable(callback);
    }
  };
  {
    // Other threads must know of it before they get the GIL.
    PendingCallback pending;
    nb::gil_scoped_release release;
    device.streams().addCallback(stream, call);
  }
  function.release();
}

static void bindStreams(nb::module_ &module, nb::class_<Device> &device) {
  nb::class_<Stream>(module, "OwnedStream")
      .def_prop_ro("handle", &Stream::handle);
  nb::class_<Event>(module, "Event")
      .def_prop_ro("handle", &Event::handle)
      .def("record", &Event::record, Yielding())
      .def("delay", &Event::delay, Yielding())
      .def("is_done", &Event::isDone, Yielding())
      .def("wait", &Event::wait, WithoutGil())
      .def("raise_kernel_error", &Event::throwKernelError, WithoutGil())
      .def("seconds_until", &Event::secondsUntil, Yielding());

  device
      .def("create_stream",
           [](Device &self) {
             YieldToCallbacks yield;
             return droppedWithYield(
                 std::make_unique<Stream>(self.streams().create()));
           })
      .def("create_event",
           [](Device &self, bool timed) {
             YieldToCallbacks yield;
             return droppedWithYield(self.streams().createEvent(timed));
           })
      .def("add_callback", addCallback)
      .def("is_done", through<&Device::streams>(&Streams::isDone), Yielding())
      .def("is_known_idle", through<&Device::streams>(&Streams::isKnownIdle),
           Yielding())
      .def("is_capturing", through<&Device::streams>(&Streams::isCapturing),
           Yielding())
      .def("order", through<&Device::streams>(&Streams::order), Yielding())
      .def("wait_until_idle", &Device::waitUntilIdle, WithoutGil())
      .def("synchronize", &Device::synchronize, WithoutGil())
      .def("synchronize_stream",
           through<&Device::streams>(&Streams::synchronize), WithoutGil());
}

void python::bindDevices(nb::module_ &module) {
  nb::class_<Device> device(module, "Device");
  device.def_prop_ro("context_handle", &Device::contextHandle)
      .def_prop_ro("ordinal", &Device::ordinal)
      .def("is_lost", &Device::isLost);
  bindSharing(device);
  bindMemory(module, device);
  bindStreams(module, device);
  bindDeviceSet(module);
  module.def("driver_version", []() -> nb::object {
    std::optional<CudaVersion> version = cuda::driverVersion();
    if (!version)
      return nb::none();
    return nb::make_tuple(version->major, version->minor);
  });
}
