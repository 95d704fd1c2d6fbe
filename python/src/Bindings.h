// The parts of the module `kjit._native`, one for each source file.

#ifndef KJIT_PYTHON_BINDINGS_H
#define KJIT_PYTHON_BINDINGS_H

#include <nanobind/nanobind.h>

namespace nb = nanobind;

namespace kjit::python {

/// Makes `Error` and `InternalError` reach Python as `kjit.errors` says.
void bindErrors(nb::module_ &module);
/// Ties kjit to the interpreter's signals, forks and exit.
void watchProcess();
void bindEnvironment(nb::module_ &module);
void bindArrays(nb::module_ &module);
void bindDevices(nb::module_ &module);
void bindHeap(nb::module_ &module);
void bindDLPack(nb::module_ &module);
void bindLaunchSettings(nb::module_ &module);
void bindLayouts(nb::module_ &module);
void bindTypeObjects(nb::module_ &module);
void bindJitOptions(nb::module_ &module);
void bindCompilerObjects(nb::module_ &module);
void bindCompiler(nb::module_ &module);
void bindLinking(nb::module_ &module);
void bindCompilerSources(nb::module_ &module);
void bindDispatcher(nb::module_ &module);

} // namespace kjit::python

#endif // KJIT_PYTHON_BINDINGS_H
