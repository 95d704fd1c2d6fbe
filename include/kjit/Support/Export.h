#ifndef KJIT_SUPPORT_EXPORT_H
#define KJIT_SUPPORT_EXPORT_H

/// Marks what libkjit exports. A header that uses it includes no LLVM, MLIR
/// or CUDA header, because libkjit hides all of those.
#define KJIT_EXPORT [[gnu::visibility("default")]]

#endif // KJIT_SUPPORT_EXPORT_H
