// The memory that the device runtime and the host share. Freestanding: both
// sides include this, and the device side has no standard library.

#ifndef KJIT_RUNTIME_CONTEXT_H
#define KJIT_RUNTIME_CONTEXT_H

namespace kjit::runtime {

using U32 = __UINT32_TYPE__;
using U64 = __UINT64_TYPE__;

inline constexpr unsigned maxErrorValues = 4;

/// The first failure since the host last looked. It lives in memory that the
/// host reads without a copy.
struct ErrorRecord {
  /// Set last, once the rest is written.
  U32 ready;
  /// `ModuleLink::moduleId` of the code that failed.
  U32 moduleId;
  /// An index into that module's error sites.
  U32 site;
  U32 block[3];
  U32 thread[3];
  /// An integer extended to 64 bits, or the bits of a float64.
  U64 values[maxErrorValues];
};

/// The state of one device context, in device memory.
struct Context {
  /// The thread that changes this from 0 writes the error record.
  U32 errorClaimed;
  /// Whether `allocations` and `frees` are kept.
  U32 countAllocations;
  ErrorRecord *error;
  U64 allocations;
  U64 frees;
};

/// The one global of a module that uses the runtime, set by its loader. While
/// `context` is null, nothing is counted and an error traps.
struct ModuleLink {
  Context *context;
  U32 moduleId;
};

inline constexpr char moduleLinkSymbol[] = "NRT_module";

} // namespace kjit::runtime

#endif // KJIT_RUNTIME_CONTEXT_H
