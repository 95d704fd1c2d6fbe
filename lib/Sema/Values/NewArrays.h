// Arrays with storage of their own.

#ifndef KJIT_LIB_SEMA_VALUES_NEWARRAYS_H
#define KJIT_LIB_SEMA_VALUES_NEWARRAYS_H

#include "Values/Builder.h"

namespace kjit::sema {

/// Uninitialised. No extent is negative.
Value allocateArray(Builder &b, Values shape, ScalarType element,
                    Layout layout = Layout::C);

Value copyArray(Builder &b, const Value &array, ScalarType element,
                Layout layout = Layout::C);
inline Value copyArray(Builder &b, const Value &array) {
  return copyArray(b, array, array.element());
}

/// Whether it is a number, an array, or a nest of tuples of those.
bool isArrayLike(const Type &type);

/// `np.array(nest, element)`.
Value arrayOf(Builder &b, const Value &nest,
              std::optional<ScalarType> element = std::nullopt);

/// `np.asarray(nest)`.
inline Value asArray(Builder &b, const Value &nest) {
  return nest.type.isArray() ? nest : arrayOf(b, nest);
}

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_VALUES_NEWARRAYS_H
