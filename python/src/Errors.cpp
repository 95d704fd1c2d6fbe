#include "Bindings.h"

#include "kjit/Host/Core/KernelError.h"
#include "kjit/Support/Text.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

using namespace kjit;

/// A file's name, and so a message, may hold bytes that are not UTF-8.
static nb::object toText(std::string_view text) {
  return nb::steal(
      PyUnicode_DecodeUTF8(text.data(), Py_ssize_t(text.size()), "replace"));
}

static nb::object runtimeErrors() {
  return nb::module_::import_("kjit._runtime.errors");
}

static nb::object toException(const KernelError &error) {
  const KernelError::Details &raised = error.details();
  return runtimeErrors().attr("from_kernel")(
      toText(raised.exception), toText(raised.message),
      toText(raised.location.file), raised.location.line,
      toText(raised.location.lineText), concat(raised.block),
      concat(raised.thread), raised.isStrayIndex);
}

static nb::object toException(const Error &error) {
  const Diagnostic &first = error.diagnostics().front();
  const Location &place = first.location;
  nb::object refusal = runtimeErrors().attr("from_device")(
      first.name.text,
      toText(place.file.empty() && first.notes.empty() ? first.message.c_str()
                                                       : error.what()));
  if (!refusal.is_none())
    return refusal;
  return nb::module_::import_("kjit.errors")
      .attr("from_diagnostics")(toText(error.what()), first.name.text,
                                toText(place.file), place.line, place.column);
}

template <typename Thrown>
static void raise(const Thrown &error) {
  try {
    nb::object exception = toException(error);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  } catch (nb::python_error &failure) {
    failure.restore();
  }
}

void python::bindErrors(nb::module_ &module) {
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *) {
        try {
          std::rethrow_exception(thrown);
        } catch (const KernelError &error) {
          raise(error);
        } catch (const Error &error) {
          raise(error);
        } catch (const InternalError &error) {
          PyErr_Format(PyExc_SystemError, "a fault in kjit itself: %s",
                       error.what());
        }
      });
}
