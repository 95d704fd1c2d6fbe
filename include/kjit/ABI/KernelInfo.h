// What the compiler and a launcher tell each other.

#ifndef KJIT_ABI_KERNELINFO_H
#define KJIT_ABI_KERNELINFO_H

#include "kjit/ABI/LaunchFacts.h"
#include "kjit/ABI/ThreadMapping.h"
#include "kjit/Support/Optimisations.h"
#include "kjit/Support/Source.h"
#include "kjit/Types/ConstantArray.h"
#include "kjit/Types/Signature.h"

namespace kjit {

/// One kernel at one signature.
///
/// Its parameter list is Numba's. An array is the 64-bit `meminfo, parent,
/// nitems, itemsize, data, shape..., byte strides...`, a complex number is its
/// two parts, a bool is one byte, and any other scalar is itself. A record
/// and a pointer are an address, and a tuple is its items.
struct KernelInfo {
  struct Parameter {
    std::string name;
    ParameterType type;
    bool mayBeWritten = false;
    bool mayBeRead = true;
    /// The kernel may tell the array from a copy that has other strides.
    bool stridesMatter = true;
  };

  /// A device array whose address is in the code, which is therefore of no use
  /// to another process.
  struct Capture {
    std::shared_ptr<const ConstantArray> array;
    bool mayBeWritten = false;
  };

  /// The name in the source.
  std::string name;
  /// The symbol in the generated code.
  std::string entry;
  Location location;
  /// One for each `Argument` of a launch: the leaves of `signature`.
  std::vector<Parameter> parameters;
  /// The user has set its registers or its launch bounds.
  bool limitsBlockSize = false;
  /// All its blocks must be alive at once.
  bool cooperative = false;
  /// Of static shared memory, in each block of a kernel with a grid's barrier.
  static constexpr int64_t gridBarrierSharedBytes = 16;
  /// As in `FunctionOptions`.
  int sharedCarveout = -1;
  /// What an exported device function returns.
  ValueType result;
  Signature signature;
  std::vector<Capture> captures;
  UsefulFacts usefulFacts;
};

/// A place where generated code can fail.
struct ErrorSite {
  /// The Python exception class, such as "ValueError".
  std::string exception;
  /// The message is `text[0] values[0] text[1] ...`, so `text` has one item
  /// more than `values`. The numbers come from the error record.
  std::vector<std::string> text;
  std::vector<ScalarType> values;
  Location location;
  /// It is kjit's check of an index.
  bool isStrayIndex = false;
};

/// Of PTX whose recursive functions check the stack. Its kernel takes, after
/// the ticket, the bytes that they may use, in 32 bits.
struct GuardedRecursion {
  /// Their symbols. Empty if there is no such check.
  std::vector<std::string> functions;
  /// Otherwise a check knows only some address in its function's frame.
  bool readsStackPointer = true;
  /// What the kernel's limits leave to a thread; 0 if it has none.
  unsigned maxRegisters = 0;
};

/// Generated code, ready to load.
struct Binary {
  /// PTX, or an object file for the host.
  std::string code;
  /// Indexed by `ErrorRecord::site`.
  std::vector<ErrorSite> errorSites;
  /// The code defines `runtime::moduleLinkSymbol`, for the loader to set.
  bool usesRuntime = false;
  /// The code allocates from the heap.
  bool usesHeap = false;
  /// Threads may wait for each other: at a barrier, in a warp operation, or
  /// by polling an atomic.
  bool threadsCooperate = false;
  /// For host code: what comes before `KernelInfo::entry` in a symbol, so that
  /// a kernel named `exp` does not hide libm's.
  std::string entryPrefix;
  /// For host code: the bytes of `CpuThread::staticShared`.
  uint64_t staticSharedBytes = 0;
  /// For host code: it tells the scheduler of its accesses to shared memory.
  bool watchesSharedMemory = false;
  ThreadMapping mapping;
  /// For PTX: after its own parameters and the mapping's, the kernel takes a
  /// `runtime::Ticket`.
  bool takesTicket = false;
  GuardedRecursion recursion;
};

} // namespace kjit

#endif // KJIT_ABI_KERNELINFO_H
