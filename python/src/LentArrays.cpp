// What a launch reads from another library's array, for the package's views.

#include "Arrays.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace kjit;
using namespace kjit::python;

namespace {
struct LentArray {
  ArrayDescription array;
  /// None if the library has described the array itself.
  nb::object interface = nb::none();
  /// The one that the interface names.
  std::optional<StreamHandle> stream = array.loan.fixedStream;
};
} // namespace

static std::optional<LentArray>
fromLibrary(nb::handle object, std::optional<ArrayDescription> array) {
  if (!array)
    return std::nullopt;
  if (!array->hasElement)
    nb::raise_type_error(
        "NumPy has no type for the elements of this %s; convert it",
        nb::inst_name(object).c_str());
  return LentArray{std::move(*array)};
}

static std::optional<LentArray> fromAnySource(nb::handle object) {
  nb::object interface;
  std::optional<ArrayDescription> array = readLentArray(object, interface);
  if (!array || !interface)
    return fromLibrary(object, std::move(array));
  LentArray lent{std::move(*array), std::move(interface)};
  // A view may outlive the stream that the interface names now.
  lent.array.loan = loanOf(object);
  return lent;
}

void python::bindLentArrays(nb::module_ &module) {
  using Self = const LentArray &;
  nb::class_<LentArray>(module, "LentArray")
      .def_ro("interface", &LentArray::interface)
      .def_ro("stream", &LentArray::stream)
      .def_prop_ro("address", [](Self self) { return self.array.view.data; })
      .def_prop_ro("shape", [](Self self) { return self.array.view.shape; })
      .def_prop_ro("strides", [](Self self) { return self.array.view.strides; })
      .def_prop_ro("readonly", [](Self self) { return self.array.isReadOnly; })
      .def_prop_ro("is_on_host", [](Self self) { return self.array.isOnHost; })
      .def_prop_ro("loan", [](Self self) { return self.array.loan; })
      .def_prop_ro("element", [](Self self) {
        return self.array.hasElement
                   ? std::optional(self.array.view.element.name())
                   : std::nullopt;
      });

  module.def("read_cuda_interface", [](nb::object interface) {
    ArrayDescription array = readCudaInterface(interface);
    return LentArray{std::move(array), std::move(interface)};
  });
  module.def(
      "read_library_array",
      [](nb::handle object) {
        return fromLibrary(object, readLibraryArray(object));
      },
      nb::arg().none());
  module.def("read_lent_array", fromAnySource, nb::arg().none());
}
