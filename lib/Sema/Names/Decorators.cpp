#include "Names/Decorators.h"

#include "Names/Constants.h"
#include "Names/Libraries.h"
#include "kjit/Sema/Signatures.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;

static const ast::Expr &withoutCalls(const ast::Expr &expr) {
  const auto *call = llvm::dyn_cast<ast::Call>(&expr);
  return call ? withoutCalls(*call->func) : expr;
}

bool sema::isCudaJit(const ast::Expr &decorator, Resolver &resolver) {
  try {
    return evaluateConstant(withoutCalls(decorator), resolver)
        .isLibrary("numba.cuda.jit");
  } catch (const Error &) {
    return false;
  }
}

static void applyOption(Function &function, const ast::Keyword &option,
                        Resolver &resolver) {
  // These allow or hint at something, and ignoring them changes no result.
  static const std::vector<std::string> hints{
      "cache", "fastmath", "forceinline", "inline", "lineinfo",
      "lto",   "nogil",    "nopython",    "opt"};
  if (llvm::is_contained(hints, option.arg))
    return;
  std::optional<bool> isSet =
      evaluateConstant(*option.value, resolver).constantTruth();
  if (isSet && option.arg == "device")
    function.isDevice = *isSet;
  else if (isSet && option.arg == "debug")
    function.debug = *isSet;
  else if (isSet != false)
    throw Error("unsupported-option"_diag, option.range,
                concat("the option '", option.arg.empty() ? "**" : option.arg,
                       "' is not supported; remove it"));
}

/// `call` is null for a bare decorator.
static Function applyJit(Function function, const ast::Expr &decorator,
                         const ast::Call *call, const Type *first,
                         Resolver &resolver) {
  Type jit = evaluateConstant(withoutCalls(decorator), resolver);
  if (!jit.isLibrary("numba.cuda.jit") && !jit.isLibrary("numba.jit"))
    throw Error("unsupported-decorator"_diag, decorator.range,
                "kjit cannot tell what this decorator does to a function; use "
                "cuda.jit alone");
  function.isJitted = true;
  function.isDevice = jit.isLibrary("numba.jit");
  if (!call)
    return function;
  if (call->args.size() > 1)
    throw Error("unsupported-option"_diag, call->args[1]->range,
                "options must be given by keyword");
  if (first)
    function.signatures = signaturesIn(*first, call->args[0]->range);
  for (const ast::Keyword *option : call->keywords)
    applyOption(function, *option, resolver);
  return function;
}

Function sema::decorate(Function function, const ast::Expr &decorator,
                        Resolver &resolver) {
  const auto *call = llvm::dyn_cast<ast::Call>(&decorator);
  std::optional<Type> first;
  if (call && !call->args.empty())
    first = evaluateConstant(*call->args[0], resolver);
  return applyJit(std::move(function), decorator, call,
                  first ? &*first : nullptr, resolver);
}

std::optional<Function> sema::decoratedByCall(const ast::Expr &value,
                                              Resolver &resolver) {
  const auto *call = llvm::dyn_cast<ast::Call>(&value);
  if (!call || call->args.empty() || !isCudaJit(value, resolver))
    return std::nullopt;
  Type target = evaluateConstant(*call->args[0], resolver);
  if (!target.is(Type::Kind::Function))
    return std::nullopt;
  if (llvm::isa<ast::Call>(call->func))
    return decorate(*target.function, *call->func, resolver);
  return applyJit(*target.function, value, call, nullptr, resolver);
}
