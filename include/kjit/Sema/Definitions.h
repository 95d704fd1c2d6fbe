#ifndef KJIT_SEMA_DEFINITIONS_H
#define KJIT_SEMA_DEFINITIONS_H

#include "kjit/Syntax/Parser.h"

namespace kjit::sema {

/// The `def` that starts on `line`, with its decorators, or else the lambda at
/// that byte of it, which is added to `tree` as a `def`. Null if there is none.
const ast::FunctionDef *findDefinition(ast::Tree &tree, unsigned line,
                                       std::optional<unsigned> lambdaColumn);

} // namespace kjit::sema

#endif // KJIT_SEMA_DEFINITIONS_H
