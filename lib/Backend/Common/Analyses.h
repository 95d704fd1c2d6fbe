#ifndef KJIT_LIB_BACKEND_COMMON_ANALYSES_H
#define KJIT_LIB_BACKEND_COMMON_ANALYSES_H

#include "llvm/Passes/PassBuilder.h"

namespace kjit::backend {

struct Analyses {
  explicit Analyses(llvm::PassBuilder &builder) {
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(callGraph);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, callGraph, modules);
  }

  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;
};

} // namespace kjit::backend

#endif // KJIT_LIB_BACKEND_COMMON_ANALYSES_H
