#ifndef KJIT_LIB_SEMA_NAMES_SCOPES_H
#define KJIT_LIB_SEMA_NAMES_SCOPES_H

#include "kjit/Syntax/AST.h"

namespace kjit::sema {

/// Visits `node` and what lies in it, but not the insides of functions, classes
/// and comprehensions, which have scopes of their own.
void walkScope(const ast::Node &node,
               llvm::function_ref<void(const ast::Node &)> visit);

/// Visits each name that `node` binds or deletes in its own scope.
void forEachBoundName(
    const ast::Node &node,
    llvm::function_ref<void(std::string_view, const ast::Node &)> visit);

/// The name that `import a.b` or `from m import x as y` binds.
std::string_view nameBoundBy(const ast::Alias &alias);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_NAMES_SCOPES_H
