// Converts between the compiler's descriptions and those of kjit._frontend.

#ifndef KJIT_PYTHON_COMPILEROBJECTS_H
#define KJIT_PYTHON_COMPILEROBJECTS_H

#include "Bindings.h"

#include "kjit/Support/Signature.h"

namespace kjit::python {

/// Objects of `kjit.types`.
nb::object toPython(const ValueType &type);
nb::tuple toPython(const Signature &signature);

} // namespace kjit::python

#endif // KJIT_PYTHON_COMPILEROBJECTS_H
