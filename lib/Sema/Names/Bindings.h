#ifndef KJIT_LIB_SEMA_NAMES_BINDINGS_H
#define KJIT_LIB_SEMA_NAMES_BINDINGS_H

#include "kjit/Sema/Type.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Syntax/AST.h"

#include <deque>
#include <map>

namespace kjit::sema {

/// A place in a module's run, as an offset into its source.
using Moment = uint32_t;
inline constexpr Moment endOfModule = UINT32_MAX;

/// One statement that gives a module-level name a value.
struct Binding {
  /// An assignment, an import, a function or a class; null if only running the
  /// program could tell the value.
  const ast::Stmt *statement = nullptr;
  /// The name, or the import's alias.
  const ast::Node *target = nullptr;
  /// For `a, (b, c) = ...`: the index and the length at each level.
  std::vector<std::pair<size_t, size_t>> unpacking;

  /// From when it holds.
  Moment start = 0;
  /// Until when it has surely run: the end of the conditional block around it.
  Moment sureUntil = endOfModule;

  bool hasSurelyRun(Moment moment) const {
    return start <= moment && moment <= sureUntil;
  }

  std::optional<Type> value;
  /// Several, if it imports a file that has several.
  std::vector<Diagnostic> failure;
};

/// Every statement in a module that binds a global.
class Bindings {
public:
  /// Gives the truth of a test at a moment, if it is constant.
  using Decide =
      llvm::function_ref<std::optional<bool>(const ast::Expr &, Moment)>;

  /// `decide` may look at the bindings found so far.
  void scan(ast::Body module, Decide decide);

  /// The bindings of `name` that may be the latest at `moment`. With
  /// `orLater`, also those that follow.
  std::vector<Binding *> candidates(std::string_view name, Moment moment,
                                    bool orLater);

  /// In source order.
  std::vector<std::string> names() const;
  /// Each `from ... import *`, in source order.
  std::vector<Binding> &wildcards() { return wildcardImports; }

private:
  class Scanner;

  std::map<std::string_view, std::deque<Binding>> byName;
  std::vector<Binding> wildcardImports;
};

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_NAMES_BINDINGS_H
