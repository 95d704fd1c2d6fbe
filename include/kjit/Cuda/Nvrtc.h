#ifndef KJIT_CUDA_NVRTC_H
#define KJIT_CUDA_NVRTC_H

#include "kjit/ABI/LinkInput.h"
#include "kjit/Target/Target.h"

#include <span>
#include <string>

namespace kjit::cuda {

struct NvrtcOutput {
  /// Stamped with NVRTC's own PTX version, which an older driver refuses.
  std::string ptx;
  /// Loads under any driver of NVRTC's major release.
  std::string cubin;
};

KJIT_EXPORT CudaVersion nvrtcVersion();
/// The architectures that it compiles for, oldest first.
KJIT_EXPORT std::vector<Arch> nvrtcArchs();

/// Compiles CUDA C++ text, which messages call `name`. `options` are NVRTC's.
/// A refusal is an `Error` that holds NVRTC's log.
KJIT_EXPORT NvrtcOutput compileCuda(const std::string &source,
                                    const std::string &name, Arch arch,
                                    std::span<const std::string> options = {});

struct SourceOptions {
  /// In place of PTX.
  bool ltoIr = false;
  bool lineInfo = false;
  bool debug = false;
};

struct CompiledSource {
  LinkInput code;
  /// NVRTC's warnings.
  std::string log;
};

/// Compiles CUDA C++ as relocatable code, for `arch` or the nearest below it
/// that NVRTC has. The source may include <nrt.cuh> and the toolkit's headers.
KJIT_EXPORT CompiledSource compileForLinking(const LinkInput &source, Arch arch,
                                             const SourceOptions &options = {});

} // namespace kjit::cuda

#endif // KJIT_CUDA_NVRTC_H
