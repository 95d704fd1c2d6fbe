#ifndef KJIT_PYTHON_EXPLANATION_H
#define KJIT_PYTHON_EXPLANATION_H

#include "Bindings.h"

#include "kjit/Support/Diagnostics.h"

namespace kjit::python {

/// A `kjit._runtime.explanation.Explanation`.
nb::object toExplanation(const std::vector<Diagnostic> &findings);

} // namespace kjit::python

#endif // KJIT_PYTHON_EXPLANATION_H
