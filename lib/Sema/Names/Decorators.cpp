#include "Names/Decorators.h"

#include "Names/Evaluator.h"
#include "Names/Externals.h"
#include "kjit/Sema/Signatures.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Spelling.h"
#include "kjit/Support/Text.h"

#include "llvm/ADT/STLExtras.h"

#include <span>

using namespace kjit;
using namespace kjit::sema;

/// What `f` stands for in `f`, `f(...)` or `f(...)(...)`.
static Type evaluateCallee(const ast::Expr &expr, Resolver &resolver) {
  const auto *call = llvm::dyn_cast<ast::Call>(&expr);
  return call ? evaluateCallee(*call->func, resolver)
              : evaluateConstant(expr, resolver);
}

/// A kernel under `cuda.jti` must get an error rather than be passed over.
static std::string suggestJit(const Type &callee) {
  llvm::StringRef name = callee.text();
  return callee.is(Type::Kind::Library) && name.consume_front("numba.cuda.")
             ? suggestion(name, {"jit"})
             : "";
}

bool sema::isCudaJit(const ast::Expr &decorator, Resolver &resolver) {
  try {
    Type callee = evaluateCallee(decorator, resolver);
    return callee.isLibrary("numba.cuda.jit") || !suggestJit(callee).empty();
  } catch (const Error &error) {
    // Likewise where `cuda` is misspelt, or its import is missing.
    const auto *call = llvm::dyn_cast<ast::Call>(&decorator);
    auto [module, member] =
        llvm::StringRef((call ? *call->func : decorator).range.text())
            .split('.');
    return error.diagnostics().front().name.text == "unknown-name" &&
           member == "jit" &&
           (module == "cuda" || !suggestion(module, {"cuda"}).empty());
  }
}

/// `max_registers=32`, `launch_bounds=(256, 2)`.
static void readLimits(const Type &value, std::span<unsigned> limits,
                       const ast::Keyword &option) {
  std::vector<Type> items =
      value.is(Type::Kind::Tuple) ? value.items() : std::vector{value};
  for (auto [index, item] : llvm::enumerate(items)) {
    int64_t limit = item.constantInteger().value_or(0);
    if (index >= limits.size() || limit <= 0 || limit > INT32_MAX)
      throw Error("bad-option"_diag, option.range,
                  concat("'", option.arg, "' takes at most ",
                         counted(limits.size(), "positive integer")));
    limits[index] = unsigned(limit);
  }
}

static std::string adviceOnOption(std::string_view name) {
  std::string hint =
      suggestion(name, {"boundscheck", "cache", "debug", "device", "fastmath",
                        "forceinline", "inline", "launch_bounds", "lineinfo",
                        "link", "lto", "max_registers", "opt", "promotion",
                        "shared_memory_carveout"});
  return hint.empty() ? "; remove it" : hint;
}

static void applyOption(Function &function, const ast::Keyword &option,
                        Resolver &resolver) {
  // These hint at something, and ignoring them changes no result.
  if (llvm::is_contained(
          {"cache", "nogil", "nopython", "opt", "shared_memory_carveout"},
          option.arg))
    return;
  if (option.arg == "link") {
    function.options.links = evaluateLinks(*option.value, resolver);
    return;
  }
  Type value = evaluateConstant(*option.value, resolver);
  std::optional<bool> isSet = value.constantTruth();
  FunctionOptions &options = function.options;
  if (isSet == false)
    return;
  if (isSet && option.arg == "device")
    function.isDevice = true;
  else if (isSet && option.arg == "debug")
    options.debug = true;
  else if (isSet && option.arg == "boundscheck")
    options.boundscheck = true;
  else if (isSet && option.arg == "lineinfo")
    options.lineinfo = true;
  else if (option.arg == "inline" || option.arg == "forceinline")
    options.alwaysInline |=
        value.isScalar() ? isSet == true : value.text() == "always";
  else if (isSet && option.arg == "lto")
    options.lto = true;
  else if (isSet && option.arg == "fastmath")
    options.fastmath = true;
  else if (option.arg == "promotion" &&
           (value.text() == "numpy" || value.text() == "numba"))
    options.numpyPromotion = value.text() == "numpy";
  else if (option.arg == "max_registers")
    readLimits(value, {&options.maxRegisters, 1}, option);
  else if (option.arg == "launch_bounds")
    readLimits(value, options.launchBounds, option);
  else
    throw Error("unsupported-option"_diag, option.range,
                concat("the option '", option.arg.empty() ? "**" : option.arg,
                       "' is not supported", adviceOnOption(option.arg)));
}

/// `call` is null for a bare decorator.
static Function applyJit(Function function, const ast::Expr &decorator,
                         const ast::Call *call, const Type *first,
                         Resolver &resolver) {
  Type jit = evaluateCallee(decorator, resolver);
  if (!jit.isLibrary("numba.cuda.jit") && !jit.isLibrary("numba.jit"))
    throw Error("unsupported-decorator"_diag, decorator.range,
                "kjit cannot tell what this decorator does to a function; use "
                "cuda.jit alone" +
                    suggestJit(jit));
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
    return decorate(*target.function(), *call->func, resolver);
  return applyJit(*target.function(), value, call, nullptr, resolver);
}
