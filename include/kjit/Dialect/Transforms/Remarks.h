// How passes say what they did, for `kjit compile --remarks`, and what
// they refuse.

#ifndef KJIT_DIALECT_TRANSFORMS_REMARKS_H
#define KJIT_DIALECT_TRANSFORMS_REMARKS_H

#include "kjit/Support/Diagnostics.h"

#include "mlir/IR/Diagnostics.h"

namespace kjit::kj {

void remark(mlir::Location where, DiagnosticName name,
            std::string_view message);

/// Fails a pass for a fault of the program, and not of the compiler.
mlir::LogicalResult refuse(mlir::Location where, DiagnosticName name,
                           std::string_view message);

/// What `remark` or `refuse` said, if the diagnostic is from one of them.
std::optional<Diagnostic> forUser(mlir::Diagnostic &diagnostic);

/// Takes the remarks that are made in a context while it lives.
class RemarkCollector {
public:
  RemarkCollector(mlir::MLIRContext &context, std::vector<Diagnostic> &remarks);

private:
  mlir::ScopedDiagnosticHandler handler;
};

/// Puts remarks in the order of the source, each only once.
void sortRemarks(std::vector<Diagnostic> &remarks);

} // namespace kjit::kj

#endif // KJIT_DIALECT_TRANSFORMS_REMARKS_H
