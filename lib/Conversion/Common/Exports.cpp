// Device functions that other compilers' code can call.

#include "ForeignAbi.h"

using namespace kjit;
using namespace kjit::lowering;

void lowering::leaveErrorsToCallers(mlir::ModuleOp module) {
  auto all = module.getOps<kj::FuncOp>();
  auto returnsStatus = [](kj::FuncOp function) {
    return function.getAbi() == kj::Abi::numba;
  };
  if (llvm::any_of(all, returnsStatus) &&
      llvm::all_of(all, [&](kj::FuncOp function) {
        return function.isPrivate() || returnsStatus(function);
      }))
    module.walk([](kj::ReportOp report) { report.erase(); });
}

void Lowering::exportFunction(kj::FuncOp function) {
  e.setLoc(function.getLoc());
  bool isC = function.getAbi() == kj::Abi::c;
  ArrayRef<Type> resultTypes =
      function.getResultTypes().drop_back(function.getFallible());
  Type result = e.packedType(kernelParameterTypes(resultTypes));
  bool isExtended = isC && result && result.isInteger() &&
                    result.getIntOrFloatBitWidth() < 32;
  if (isExtended)
    result = e.getI32Type();
  SmallVector<Type> parameters;
  if (isC) {
    for (mlir::BlockArgument argument : function.getArguments())
      parameters.push_back(e.packedType(kernelParameterTypes(argument)));
  } else {
    parameters = kernelParameterTypes(function);
    parameters.insert(parameters.begin(), e.pointerType());
  }

  LLVM::LLVMFuncOp body = functions[function.getName()];
  body.setSymName((function.getName() + "$body").str());
  body.setAlwaysInline(true);
  LLVM::LLVMFuncOp exported =
      e.startFunction(function.getName(), isC ? result : e.getI32Type(),
                      parameters, LLVM::Linkage::External);
  platform->enter(exported, {});

  SmallVector<Value> incoming;
  for (Value argument : exported.getArguments().drop_front(!isC))
    incoming.append(e.unpack(argument));
  bindKernelParameters(function.getArguments(), incoming);
  SmallVector<Value> outgoing =
      e.unpack(LLVM::CallOp::create(e, body, flatten(function.getArguments()))
                   .getResult());
  Value succeeded = function.getFallible() ? outgoing.pop_back_val()
                                           : e.integer(e.getI1Type(), 1);
  for (Value &value : outgoing)
    if (value.getType().isInteger(1))
      value = e.resize(value, e.getI8Type());

  Value packed = e.pack(outgoing);
  if (isExtended)
    packed = extendedForC(e, packed, resultTypes.front());
  if (!isC && packed)
    LLVM::StoreOp::create(e, packed, exported.getArgument(0));
  LLVM::ReturnOp::create(e, isC ? packed
                                : e.select(succeeded, e.i32(0), e.i32(1)));
}
