#include "Bindings.h"

using namespace kjit::python;

NB_MODULE(_native, module) {
  // Kernels and arrays in module globals may outlive the interpreter's end.
  nb::set_leak_warnings(false);
  watchProcess();
  bindErrors(module);
  bindEnvironment(module);
  bindArrays(module);
  bindDevices(module);
  bindHeap(module);
  bindDLPack(module);
  bindLaunchSettings(module);
  bindLayouts(module);
  bindTypeObjects(module);
  bindJitOptions(module);
  bindCompilerObjects(module);
  bindCompiler(module);
  bindLinking(module);
  bindCompilerSources(module);
  bindDispatcher(module);
}
