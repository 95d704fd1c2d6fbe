// How type inference reaches what lies outside a function's body.

#ifndef KJIT_SEMA_RESOLVER_H
#define KJIT_SEMA_RESOLVER_H

#include "kjit/Sema/Type.h"
#include "kjit/Syntax/AST.h"

namespace kjit::sema {

/// The globals that one function, or one module's importers, can see.
class Resolver {
public:
  virtual ~Resolver() = default;

  /// The value of `name`, or nothing if it is not bound here. Throws `Error`,
  /// at `use`, if it is bound to something unknown at compile time.
  virtual std::optional<Type> lookup(std::string_view name,
                                     SourceRange use) = 0;

  /// Candidates for correcting a misspelt name.
  virtual std::vector<std::string> names() const = 0;
};

/// A Python function, with what its decorator said.
struct Function {
  const ast::FunctionDef *definition = nullptr;
  /// For the body.
  Resolver *globals = nullptr;
  /// For defaults and annotations.
  Resolver *atDefinition = nullptr;

  /// It is under `cuda.jit`, or a decorator that lets a kernel call it.
  bool isJitted = false;
  bool isDevice = false;
  /// Division by zero raises.
  bool debug = false;
  /// Each is a `Type::Kind::Signature`.
  std::vector<Type> signatures;

  std::string_view name() const { return definition->name; }
  /// The name within the `def` line.
  SourceRange where() const;
  bool returnsValue() const;
};

} // namespace kjit::sema

#endif // KJIT_SEMA_RESOLVER_H
