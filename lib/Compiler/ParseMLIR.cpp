#include "ParseMLIR.h"

#include "kjit/Dialect/IR/Ops.h"
#include "kjit/Support/Diagnostics.h"

#include "mlir/Parser/Parser.h"

using namespace kjit;

mlir::OwningOpRef<mlir::ModuleOp> kjit::parseMLIR(mlir::MLIRContext &context,
                                                  const std::string &path) {
  context.loadDialect<kj::KJDialect>();
  std::vector<Diagnostic> errors;
  mlir::ScopedDiagnosticHandler handler(&context, [&](mlir::Diagnostic &found) {
    Location place{path};
    if (auto at = found.getLocation()->findInstanceOf<mlir::FileLineColLoc>())
      place = {at.getFilename().str(), at.getLine(), at.getColumn()};
    errors.push_back(Diagnostic::error("invalid-ir"_diag, place, found.str()));
  });
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(path, &context);
  if (!module)
    throw Error(std::move(errors));
  return module;
}
