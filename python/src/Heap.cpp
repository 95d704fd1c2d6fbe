#include "Bindings.h"

#include "kjit/Host/Heap.h"
#include "kjit/Host/KeptArrays.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

using namespace kjit;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// The address, the name of the element type, and the shape.
static auto describe(const ArrayView &array) {
  return std::tuple(array.data, array.element.name(), array.shape);
}

void python::bindHeap(nb::module_ &module) {
  module.def(
      "heap_of", [](Device &device) -> Heap & { return device.heap(); },
      nb::rv_policy::reference, nb::keep_alive<0, 1>());
  nb::class_<Heap>(module, "Heap")
      .def("size", &Heap::size, WithoutGil())
      .def("resize", &Heap::resize, WithoutGil())
      .def("bytes_in_use", &Heap::bytesInUse, WithoutGil())
      .def("enable_statistics", &Heap::enableStatistics, WithoutGil())
      .def("statistics_enabled", &Heap::statisticsEnabled, WithoutGil())
      .def("reset_statistics", &Heap::resetStatistics, WithoutGil())
      .def("fail_allocation", &Heap::failAllocation, WithoutGil())
      .def(
          "statistics",
          [](Heap &self) {
            HeapStatistics all = self.statistics();
            return std::tuple(all.allocations, all.frees, all.liveBytes,
                              all.peakBytes, all.ownersMade,
                              all.ownersDestroyed);
          },
          WithoutGil());

  using Handles = nb::ndarray<const int64_t, nb::c_contig, nb::device::cpu>;
  nb::class_<KeptArrays>(module, "KeptArrays")
      .def(nb::init<std::shared_ptr<Device>>())
      .def(
          "find",
          [](const KeptArrays &self, int64_t handle) {
            return describe(self.find(handle));
          },
          WithoutGil())
      .def(
          "view",
          [](const KeptArrays &self, int64_t handle) {
            auto [array, reference] = self.view(handle);
            return std::pair(describe(array), std::move(reference));
          },
          WithoutGil())
      .def("release", [](const KeptArrays &self, const Handles &handles) {
        nb::gil_scoped_release release;
        self.release({handles.data(), handles.size()});
      });
}
