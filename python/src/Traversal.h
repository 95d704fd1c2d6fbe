// Shows Python's collector the references that a native object holds.

#ifndef KJIT_PYTHON_TRAVERSAL_H
#define KJIT_PYTHON_TRAVERSAL_H

#include "Bindings.h"

namespace kjit::python {

/// For `nb::class_<T>`. `T::references()` lists what an instance owns. None of
/// that is ever replaced, so some other link of a cycle can be cleared.
template <typename T>
nb::type_slots traversed() {
  traverseproc traverse = [](PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    if (nb::inst_ready(self))
      for (nb::handle reference : nb::inst_ptr<T>(self)->references())
        Py_VISIT(reference.ptr());
    return 0;
  };
  static const PyType_Slot slots[] = {
      {Py_tp_traverse, reinterpret_cast<void *>(traverse)}, {0, nullptr}};
  return {slots};
}

} // namespace kjit::python

#endif // KJIT_PYTHON_TRAVERSAL_H
