// The two ways of finding source text that Python code has no cheap way to.

#include "Bindings.h"

#include <cstdio>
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

/// Python reads a piped script through C's buffer and keeps no copy, so that
/// buffer is the only place where a short one still is.
static nb::bytes standardInputBuffer() {
#ifdef __GLIBC__
  if (const char *begin = stdin->_IO_buf_base)
    return nb::bytes(begin, strnlen(begin, stdin->_IO_buf_end - begin));
#endif
  return nb::bytes("");
}

void python::bindCompilerSources(nb::module_ &module) {
  module.def("standard_input_buffer", standardInputBuffer);
  // Hooks are never removed, so the recorder is never released.
  module.def("on_compile", [](nb::callable callback) {
    auto *recorder =
        new Recorder{callback.release().ptr(), currentInterpreter()};
    if (PySys_AddAuditHook(forwardCompiles, recorder) != 0)
      throw nb::python_error();
  });
}
