// The entry points of the driver that only linked code needs.

#ifndef KJIT_CUDA_LINKINGDRIVER_H
#define KJIT_CUDA_LINKINGDRIVER_H

#include "kjit/Cuda/Driver.h"

namespace kjit::cuda {

struct LinkingDriver {
  EntryPoint<PFN_cuLinkCreate_v6050> linkCreate;
  EntryPoint<PFN_cuLinkAddData_v6050> linkAddData;
  EntryPoint<PFN_cuLinkComplete_v5050> linkComplete;
  EntryPoint<PFN_cuLinkDestroy_v5050> linkDestroy;

  /// These are null before CUDA 12.
  EntryPoint<PFN_cuLibraryLoadData_v12000> libraryLoadData;
  EntryPoint<PFN_cuLibraryGetModule_v12000> libraryGetModule;
  EntryPoint<PFN_cuLibraryUnload_v12000> libraryUnload;

  static const LinkingDriver &get();
};

} // namespace kjit::cuda

#endif // KJIT_CUDA_LINKINGDRIVER_H
