// Converts between the compiler's descriptions and those of kjit._frontend.

#ifndef KJIT_PYTHON_COMPILEROBJECTS_H
#define KJIT_PYTHON_COMPILEROBJECTS_H

#include "Bindings.h"

#include "kjit/Types/Signature.h"

namespace kjit::python {

/// Objects of `kjit.types`.
nb::object toPython(const ParameterType &type);
nb::object toPython(const ValueType &type);
nb::tuple toPython(const Signature &signature);

/// "C", "F" or "A".
const char *nameOf(Layout layout);
Layout layoutNamed(std::string_view name);

/// A Python object that the compiler holds while the GIL is released.
class Held {
public:
  explicit Held(nb::object object) : object(std::move(object)) {}
  Held(const Held &) = delete;
  ~Held() {
    nb::gil_scoped_acquire gil;
    object.reset();
  }

protected:
  nb::object object;
};

/// The methods that describe a value of the type.
void bindObjectsOfType(nb::class_<ParameterType> &bound);

} // namespace kjit::python

#endif // KJIT_PYTHON_COMPILEROBJECTS_H
