#ifndef KJIT_LIB_SEMA_INFERENCE_LITERALS_H
#define KJIT_LIB_SEMA_INFERENCE_LITERALS_H

#include "kjit/Support/Diagnostics.h"
#include "kjit/Syntax/AST.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <span>

namespace kjit::sema {

/// Where `statement` promotes to float64, and reads a float64 variable that
/// `function` has started as a literal, the remark gets a note on that literal.
void noteLiterals(std::span<Diagnostic> diagnostics, const ast::Stmt &statement,
                  const ast::FunctionDef &function,
                  llvm::function_ref<bool(std::string_view)> isFloat64);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_INFERENCE_LITERALS_H
