#ifndef KJIT_LIB_SEMA_NAMES_SCOPES_H
#define KJIT_LIB_SEMA_NAMES_SCOPES_H

#include "kjit/Syntax/AST.h"

#include <set>

namespace kjit::sema {

/// Visits `node` and what lies in it, but not the insides of functions, classes
/// and comprehensions, which have scopes of their own.
void walkScope(const ast::Node &node,
               llvm::function_ref<void(const ast::Node &)> visit);

/// Visits each name that `node` binds or deletes in its own scope.
void forEachBoundName(
    const ast::Node &node,
    llvm::function_ref<void(std::string_view, const ast::Node &)> visit);

using Names = std::set<std::string_view>;

/// A function's parameters and its own variables.
Names localNamesOf(const ast::FunctionDef &function);

/// What a function, or one within it, takes from enclosing scopes.
struct FreeNames {
  Names used;
  /// Those of them that it assigns, as `nonlocal`.
  Names assigned;
};
FreeNames freeNamesOf(const ast::FunctionDef &function);

/// The names that the functions within `function` assign as `nonlocal`.
Names namesAssignedWithin(const ast::FunctionDef &function);

/// The variables that may be assigned more than once in one call.
Names reassignedNamesOf(const ast::FunctionDef &function);

/// The name that `import a.b` or `from m import x as y` binds.
std::string_view nameBoundBy(const ast::Alias &alias);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_NAMES_SCOPES_H
