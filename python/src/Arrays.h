// How the arrays of kjit and of other libraries are read. All needs the GIL.

#ifndef KJIT_PYTHON_ARRAYS_H
#define KJIT_PYTHON_ARRAYS_H

#include "Loans.h"

#include "kjit/Host/Core/LaunchConfig.h"

namespace kjit::python {

/// Any library's array. It is also the base of the class `DeviceNDArray`.
struct ArrayDescription {
  ArrayView view;
  /// False for a type that kernels lack, and `view.element` is then arbitrary.
  bool hasElement = false;
  bool isOnHost = false;
  bool isReadOnly = false;
  Loan loan;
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

/// An array of a library that tells more than an exchange protocol does: its
/// current stream, at the least. Every use of such an array starts here.
std::optional<ArrayDescription> readLibraryArray(nb::handle object);
/// That, or else the object's CUDA Array Interface, which `interface` gets.
std::optional<ArrayDescription> readLentArray(nb::handle object,
                                              nb::object &interface);
/// For a view of an object that has only the interface.
Loan loanOf(nb::handle object);

/// The module of that name, if it is imported and `object` is of its class
/// `className`. Otherwise null.
nb::object moduleOfInstance(nb::handle object, nb::handle name,
                            const char *className);
std::optional<ArrayDescription> readPyTorch(nb::handle object);
bool isCuPyArray(nb::handle object);
/// An array of CuPy, if its elements are numbers.
std::optional<ArrayDescription> readCuPy(nb::handle object);
Loan loanOfCuPy(nb::handle array);
/// Null unless the class has DLPack's table of C functions.
const Library *libraryOfDLPackTable(nb::handle type);
/// The object's class has that table.
ArrayDescription readThroughDLPackTable(nb::handle object);
/// It takes over nothing, so the producer must hold the memory.
ArrayDescription readDLPackCapsule(nb::handle capsule);

/// A device array that a kernel names.
const ArrayDescription &describedBy(const ConstantArray &captured);

/// One record, or an array of records or of strings, of any library.
std::optional<ArrayDescription> readRecords(nb::handle object,
                                            nb::object &owner);

/// Throws `ValueError` unless kernels of the current device may use the array.
void checkReachable(const ArrayView &array);

void bindLentArrays(nb::module_ &module);

} // namespace kjit::python

#endif // KJIT_PYTHON_ARRAYS_H
