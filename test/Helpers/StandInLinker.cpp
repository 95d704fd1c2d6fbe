// The stand-in's linker and libraries. Its "cubin" is its inputs, end to end.

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "StandInDriver.h"

static std::string &outputOf(CUlinkState link) {
  return *reinterpret_cast<std::string *>(link);
}

#pragma GCC visibility push(default)
extern "C" {

CUresult cuLinkCreate(unsigned count, CUjit_option *options, void **values,
                      CUlinkState *link) {
  if (standIn().contextStack.empty())
    return CUDA_ERROR_INVALID_CONTEXT;
  *link = reinterpret_cast<CUlinkState>(new std::string);
  return CUDA_SUCCESS;
}
CUresult cuLinkAddData(CUlinkState link, CUjitInputType type, void *data,
                       size_t size, const char *name, unsigned count,
                       CUjit_option *options, void **values) {
  if (type != CU_JIT_INPUT_PTX)
    return CUDA_ERROR_NOT_SUPPORTED;
  outputOf(link) += static_cast<const char *>(data);
  return CUDA_SUCCESS;
}
CUresult cuLinkComplete(CUlinkState link, void **cubin, size_t *size) {
  *cubin = outputOf(link).data();
  *size = outputOf(link).size();
  return CUDA_SUCCESS;
}
CUresult cuLinkDestroy(CUlinkState link) {
  delete &outputOf(link);
  return CUDA_SUCCESS;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *code,
                           CUjit_option *options, void **values, unsigned count,
                           CUlibraryOption *libraryOptions,
                           void **libraryValues, unsigned libraryCount) {
  return cuModuleLoadDataEx(reinterpret_cast<CUmodule *>(library), code, count,
                            options, values);
}
CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library) {
  *module = reinterpret_cast<CUmodule>(library);
  return CUDA_SUCCESS;
}
CUresult cuLibraryUnload(CUlibrary library) {
  return cuModuleUnload(reinterpret_cast<CUmodule>(library));
}
}
#pragma GCC visibility pop
