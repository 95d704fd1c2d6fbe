#ifndef KJIT_SEMA_EXTERNAL_H
#define KJIT_SEMA_EXTERNAL_H

#include "kjit/ABI/FunctionOptions.h"
#include "kjit/Sema/Type.h"

namespace kjit::sema {

/// What `cuda.declare_device` gives. With only `links`, it is what
/// `cuda.CUSource` and its kin give.
struct External {
  std::string name;
  /// A `Type::Kind::Signature` with a result.
  Type signature;
  Linkage abi = Linkage::NumbaAbi;
  /// It waits for the whole grid.
  bool cooperative = false;
  LinkInputs links;

  bool isFunction() const { return signature.is(Type::Kind::Signature); }
};

Type typeOfExternal(External external);

} // namespace kjit::sema

#endif // KJIT_SEMA_EXTERNAL_H
