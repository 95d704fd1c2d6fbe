#ifndef KJIT_SEMA_ARRAYTRAITS_H
#define KJIT_SEMA_ARRAYTRAITS_H

#include "kjit/Types/ArrayLayout.h"

namespace kjit::sema {

struct ArrayTraits {
  unsigned rank = 0;
  Layout layout = Layout::C;
  AddressSpace space = AddressSpace::Generic;
  /// Whether it may have an owner whose references are counted.
  bool owned = false;
  bool readOnly = false;
  /// It may view a packed record's field, whose address is any.
  bool unaligned = false;
  /// It may view a captured array whose values were kept, but not its bytes.
  bool wasSwapped = false;

  bool operator==(const ArrayTraits &) const = default;
};

} // namespace kjit::sema

#endif // KJIT_SEMA_ARRAYTRAITS_H
