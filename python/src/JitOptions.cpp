// The table of `cuda.jit`'s options, applied to Python's values.

#include "Bindings.h"

#include "kjit/ABI/JitOptions.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace kjit;
using Kind = PlainValue::Kind;

static PlainValue readItem(nb::handle object) {
  if (object.is_none())
    return {};
  if (nb::isinstance<nb::str>(object))
    return PlainValue::ofText(nb::cast<std::string>(object));
  if (!PyIndex_Check(object.ptr()))
    return {Kind::Other, Scalar::ofBool(bool(nb::bool_(object)))};
  // Too large a value is clipped, and then refused by its option.
  Py_ssize_t value = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred())
    throw nb::python_error();
  return PlainValue::of(Scalar::ofInt64(value));
}

static PlainValue readValue(nb::handle object) {
  if (!nb::isinstance<nb::tuple>(object))
    return readItem(object);
  PlainValue tuple{Kind::Tuple};
  for (nb::handle item : object)
    tuple.items.push_back(readItem(item));
  return tuple;
}

static void
initialise(FunctionOptions *self,
           const std::vector<std::pair<std::string, nb::object>> &given,
           LinkInputs links) {
  FunctionOptions options{.links = std::move(links)};
  for (const auto &[name, value] : given) {
    const JitOption *option = findJitOption(name);
    if (!option || !option->apply || value.is_none())
      continue;
    if (JitOption::Refusal refusal = option->apply(options, readValue(value)))
      throw nb::value_error(refusal->c_str());
  }
  new (self) FunctionOptions(std::move(options));
}

/// A default is a flag, a word, an empty tuple or None.
static nb::object toDefault(const PlainValue &value) {
  switch (value.kind) {
  case Kind::Number:
    return nb::bool_(value.isTrue());
  case Kind::Text:
    return nb::cast(value.text);
  case Kind::Tuple:
    return nb::tuple();
  default:
    return nb::none();
  }
}

void python::bindJitOptions(nb::module_ &module) {
  nb::class_<FunctionOptions>(module, "FunctionOptions")
      .def("__init__", initialise);
  module.def("jit_options", [] {
    nb::dict defaults;
    for (const JitOption &option : jitOptions())
      defaults[nb::str(option.name.data(), option.name.size())] =
          toDefault(option.byDefault);
    return defaults;
  });
}
