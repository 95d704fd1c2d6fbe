// Hears of the source text that Python compiles.

#include "Bindings.h"

#include <cstring>

using namespace kjit;

namespace {
struct Recorder {
  PyObject *callback;
  /// A hook is called in every interpreter, and each has a heap of its own.
  int64_t interpreter;
};
} // namespace

static int64_t currentInterpreter() {
  return PyInterpreterState_GetID(PyInterpreterState_Get());
}

/// A hook written in Python would be called for every audited event, `id()`
/// among them.
static int forwardCompiles(const char *event, PyObject *arguments, void *data) {
  const auto &recorder = *static_cast<const Recorder *>(data);
  if (std::strcmp(event, "compile") != 0 ||
      currentInterpreter() != recorder.interpreter)
    return 0;
  PyObject *result = PyObject_CallObject(recorder.callback, arguments);
  Py_XDECREF(result);
  // Failing to record must not fail the program's own compile.
  if (!result && !PyErr_ExceptionMatches(PyExc_Exception))
    return -1;
  PyErr_Clear();
  return 0;
}

void python::bindCompilerSources(nb::module_ &module) {
  // Hooks are never removed, so the recorder is never released.
  module.def("on_compile", [](nb::callable callback) {
    auto *recorder =
        new Recorder{callback.release().ptr(), currentInterpreter()};
    if (PySys_AddAuditHook(forwardCompiles, recorder) != 0)
      throw nb::python_error();
  });
}
