// How the arrays of kjit and of other libraries are read. All needs the GIL.

#ifndef KJIT_PYTHON_ARRAYS_H
#define KJIT_PYTHON_ARRAYS_H

#include "Bindings.h"

#include "kjit/Host/Launch.h"

namespace kjit {
class Device;
} // namespace kjit

namespace kjit::python {

/// Any library's array. It is also the base of the class `DeviceNDArray`.
struct ArrayDescription {
  ArrayView view;
  /// False for a type that kernels lack, and `view.element` is then arbitrary.
  bool hasElement = false;
  bool isOnHost = false;
  bool isReadOnly = false;
  /// The stream on which another library works on the array.
  std::optional<StreamHandle> stream;
  /// For one of ours, the device of its context. The array keeps that alive.
  const Device *home = nullptr;

  /// From the kind and the size of a NumPy type.
  void setElement(char kind, size_t bytes);
};

/// Python's truth value. `nb::bool_` would take an attribute for a bool as it
/// is.
inline bool isTrue(nb::handle object) { return bool(nb::bool_(object)); }

/// A NumPy array or scalar, by `__array_struct__`. The result is valid while
/// `holder` is.
ArrayDescription readNumPy(nb::handle object, nb::object &holder);
/// The dictionary of the CUDA Array Interface.
ArrayDescription readCudaInterface(nb::handle interface);
/// A tensor whose class has DLPack's table of C functions, as PyTorch's does.
std::optional<ArrayDescription> readThroughDLPackTable(nb::handle object);
/// An array of CuPy whose elements are numbers.
std::optional<ArrayDescription> readCuPy(nb::handle object);

/// One record, or an array of records or of strings, of any library.
std::optional<ArrayDescription> readRecords(nb::handle object,
                                            nb::object &owner);

/// Throws `ValueError` unless kernels of the current device may use the array.
void checkReachable(const ArrayView &array);

} // namespace kjit::python

#endif // KJIT_PYTHON_ARRAYS_H
