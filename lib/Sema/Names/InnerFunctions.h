// The functions that stand within another: a `def`, a lambda, and the loops of
// a generator expression.

#ifndef KJIT_LIB_SEMA_NAMES_INNERFUNCTIONS_H
#define KJIT_LIB_SEMA_NAMES_INNERFUNCTIONS_H

#include "kjit/Sema/Resolver.h"

#include "llvm/Support/Allocator.h"

#include <map>

namespace kjit::sema {

/// Makes each once, and owns it.
class InnerFunctions {
public:
  /// `node` is a `def`, a lambda, or a comprehension, which becomes a fold.
  const Function &at(const Function &enclosing, const ast::Node &node);

  /// A fold over the items of its first argument, for the call at `where`:
  ///
  ///     def fold(first, wrap, step, state):
  ///         for item in wrap(first):
  ///             state, done = step(state, item)
  ///             if done:
  ///                 return state
  ///         return state
  ///
  /// `wrap` may be `literal_unroll`.
  const Function &plainFold(const Function &enclosing, SourceRange where);

private:
  const Function &add(const Function &enclosing, const void *key,
                      llvm::function_ref<const ast::FunctionDef *()> define);

  llvm::BumpPtrAllocator arena;
  std::map<std::pair<const Function *, const void *>, Function> functions;
};

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_NAMES_INNERFUNCTIONS_H
