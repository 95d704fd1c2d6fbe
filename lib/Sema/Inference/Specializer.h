#ifndef KJIT_LIB_SEMA_INFERENCE_SPECIALIZER_H
#define KJIT_LIB_SEMA_INFERENCE_SPECIALIZER_H

#include "Names/Prelude.h"
#include "Values/Arguments.h"
#include "kjit/Sema/Inference.h"

#include <deque>
#include <set>

namespace kjit::sema {

/// What typing a function has found besides its code. A loop that is typed
/// again drops what the earlier try found.
struct Findings {
  std::vector<Diagnostic> diagnostics;
  /// The bytes of each shared buffer, those of callees included.
  std::map<std::string, int64_t> sharedBuffers;
  int64_t localBytes = 0;

  bool hasErrors() const;
  /// Drops a repeat, and what comes after very many.
  void report(Diagnostic diagnostic);
};

/// One function at one set of argument types.
struct Instance {
  const Function *function;
  std::vector<Type> parameters;
  /// What its signature says that it returns, if it has one.
  std::optional<Type> declaredResult;
  /// It has that option, or a caller does.
  bool fastmath = false;

  std::unique_ptr<code::Function> code;
  Type result;
  Findings findings;
};

/// Thrown to abandon a statement whose error has been reported.
struct AlreadyReported {};

/// Makes each instance once.
class Specializer {
public:
  InferredModule inferKernels(std::span<const KernelToInfer> kernels);

  /// Emits a call. The callee's findings, its errors too, go to the caller's.
  Value call(Builder &b, Findings &findings, const Function &callee,
             const Arguments &arguments);
  Value call(Builder &b, Findings &findings, Overloads &callee,
             const Arguments &arguments);

  const std::shared_ptr<Prelude> prelude = std::make_shared<Prelude>();

  /// One name for each declaration and each set of types that Numba would
  /// compile it at.
  std::string sharedBufferName(const Instance &instance,
                               SourceRange declaration);

private:
  const Instance &instantiate(const Function &function,
                              std::vector<Type> parameters,
                              std::optional<Type> declaredResult,
                              SourceRange use);
  void infer(Instance &instance, std::string symbol, Linkage linkage);
  KernelInfo inferKernel(const KernelToInfer &kernel, Findings &findings);
  std::string entrySymbol(std::string_view name);

  std::deque<Instance> instances;
  std::map<const Function *, std::vector<const Instance *>> byFunction;
  /// The functions being typed, outermost first.
  std::vector<const Function *> callStack;
  std::set<std::string> entrySymbols;
  std::vector<std::tuple<const char *, std::vector<Type>, std::string>>
      sharedBuffers;
};

std::vector<Parameter> parametersOf(const Function &function);

/// The result that a `Type::Kind::Signature` declares, if it does.
std::optional<Type> declaredResultOf(const Type &signature);

/// A Python name in the letters that PTX allows.
std::string portableName(std::string_view name);

} // namespace kjit::sema

#endif // KJIT_LIB_SEMA_INFERENCE_SPECIALIZER_H
