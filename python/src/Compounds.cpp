// Values of compound types, as kjit._frontend.compounds hands them over.

#include "Arrays.h"
#include "CompilerObjects.h"
#include "Launching.h"

#include "kjit/Compiler/LiveFunction.h"
#include "kjit/Types/Compound.h"

#include <nanobind/stl/vector.h>

using namespace kjit;
using namespace kjit::python;

static Object captured(ConstantArray array, const ParameterType &type) {
  array.element = type.element;
  array.record = type.compound;
  array.isRecord = !type.rank;
  array.layout = type.layout;
  return {.kind = Object::Kind::Array,
          .array = std::make_shared<ConstantArray>(std::move(array))};
}

namespace {
struct HeldArray : Held {
  using Held::Held;
  const ArrayDescription &array = nb::cast<const ArrayDescription &>(object);
};
} // namespace

const ArrayDescription &python::describedBy(const ConstantArray &captured) {
  return static_cast<const HeldArray *>(captured.owner.get())->array;
}

static Object capturedOnDevice(const ParameterType &type, nb::object owner) {
  const auto &array = nb::cast<const ArrayDescription &>(owner);
  return captured({.shape = array.view.shape,
                   .owner = std::make_shared<HeldArray>(std::move(owner)),
                   .address = array.view.data,
                   .strides = array.view.strides,
                   .readOnly = array.isReadOnly},
                  type);
}

static auto withItems(Object::Kind kind) {
  return [kind](const ParameterType &type, std::vector<Object> items) {
    return Object{.kind = kind, .items = std::move(items), .type = type};
  };
}

void python::bindObjectsOfType(nb::class_<ParameterType> &bound) {
  bound
      .def("as_object",
           [](const ParameterType &type) {
             return Object{.kind = Object::Kind::Type, .type = type};
           })
      .def("as_class", withItems(Object::Kind::Class))
      .def("instance", withItems(Object::Kind::Instance))
      .def("on_device", capturedOnDevice)
      .def("on_host", [](const ParameterType &type, std::vector<int64_t> shape,
                         const nb::bytes &bytes) {
        return captured(
            {.shape = std::move(shape), .bytes = {bytes.c_str(), bytes.size()}},
            type);
      });
}
