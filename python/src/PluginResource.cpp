#include "PluginResource.h"

using namespace kjit;
using namespace kjit::python;

namespace {
/// A memory manager knows no streams. `Memory::allocate` makes up for that: its
/// buffers wait for the device before they are freed.
class PluginResource final : public MemoryResource {
public:
  explicit PluginResource(nb::handle allocate)
      : state(new State{nb::borrow(allocate)}) {}
  PluginResource(const PluginResource &) = delete;
  ~PluginResource() override {
    withPython([&] { delete state; });
  }

  DevicePointer allocate(size_t bytes, StreamHandle stream) override {
    nb::gil_scoped_acquire gil;
    nb::object memory = state->allocate(bytes);
    if (memory.is_none())
      return 0;
    auto address = nb::cast<DevicePointer>(memory.attr("device_pointer"));
    state->live[nb::int_(address)] = memory;
    return address;
  }

  void deallocate(DevicePointer address, size_t bytes,
                  StreamHandle stream) noexcept override {
    withPython([&] { nb::del(state->live[nb::int_(address)]); });
  }

private:
  struct State {
    nb::object allocate;
    nb::dict live;
  };

  /// Once the interpreter is going, its objects are left to the process's end.
  template <typename Work>
  static void withPython(Work work) {
    if (!nb::is_alive())
      return;
    nb::gil_scoped_acquire gil;
    work();
  }

  State *state;
};
} // namespace

std::shared_ptr<MemoryResource> python::resourceOver(nb::handle allocate) {
  return std::make_shared<PluginResource>(allocate);
}
