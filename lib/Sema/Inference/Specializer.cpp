// Calls of device functions.

#include "Inference/Specializer.h"

#include "Inference/FunctionTyper.h"
#include "Names/Constants.h"
#include "Promotion.h"
#include "kjit/Sema/Limits.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"

using namespace kjit;
using namespace kjit::sema;
using Kind = Type::Kind;

bool Findings::hasErrors() const {
  return llvm::any_of(diagnostics, [](const Diagnostic &diagnostic) {
    return diagnostic.severity == Severity::Error;
  });
}

void Findings::report(Diagnostic diagnostic) {
  auto keyOf = [](const Diagnostic &d) {
    return std::tie(d.location.line, d.location.column, d.location.file,
                    d.message);
  };
  auto isRepeat = [&](const Diagnostic &other) {
    return keyOf(other) == keyOf(diagnostic);
  };
  size_t numAlike = std::ranges::count(diagnostics, diagnostic.severity,
                                       &Diagnostic::severity);
  if (numAlike < limits::diagnostics && llvm::none_of(diagnostics, isRepeat))
    diagnostics.push_back(std::move(diagnostic));
}

/// Each parameter with its default, if it has one.
static std::vector<std::pair<Parameter, const ast::Expr *>>
describeParameters(const Function &function) {
  using enum Parameter::Kind;
  const ast::Arguments &arguments = *function.definition->args;
  if (arguments.kwarg)
    throw Error("unsupported"_diag, arguments.kwarg->range,
                "a '**' parameter is not supported; name each keyword");
  std::vector<std::pair<Parameter, const ast::Expr *>> all;
  auto add = [&](const ast::Arg *arg, Parameter::Kind kind,
                 const ast::Expr *value) {
    if (llvm::any_of(all,
                     [&](auto &other) { return other.first.name == arg->arg; }))
      throw Error("repeated-parameter"_diag, arg->range,
                  concat("the parameter '", arg->arg, "' is repeated"));
    all.emplace_back(Parameter{std::string(arg->arg), kind, value != nullptr},
                     value);
  };
  size_t required = arguments.posonlyargs.size() + arguments.args.size() -
                    arguments.defaults.size();
  for (auto [group, kind] : {std::pair(arguments.posonlyargs, PositionalOnly),
                             std::pair(arguments.args, Ordinary)})
    for (const ast::Arg *arg : group)
      add(arg, kind,
          all.size() < required ? nullptr
                                : arguments.defaults[all.size() - required]);
  if (arguments.vararg)
    add(arguments.vararg, Star, nullptr);
  for (auto [arg, value] :
       llvm::zip(arguments.kwonlyargs, arguments.kwDefaults))
    add(arg, KeywordOnly, value);
  return all;
}

std::vector<Parameter> sema::parametersOf(const Function &function) {
  auto described = describeParameters(function);
  auto parameters = llvm::make_first_range(described);
  return {parameters.begin(), parameters.end()};
}

static Type defaultOf(const Function &callee, std::string_view name,
                      const ast::Expr &expr) {
  if (!callee.defaults)
    return evaluateConstant(expr, *callee.atDefinition);
  std::optional<Type> value = callee.defaults->lookup(name, expr.range);
  if (!value)
    throw Error("missing-argument"_diag, expr.range,
                concat("'", name, "' no longer has a default; pass it"));
  return *value;
}

static Values bindWithDefaults(Builder &b, const Function &callee,
                               const Arguments &arguments) {
  Values values;
  for (auto [value, parameter] : llvm::zip(
           bindArguments(b, callee.name(), parametersOf(callee), arguments),
           describeParameters(callee)))
    values.push_back(value ? *value
                           : Value{defaultOf(callee, parameter.first.name,
                                             *parameter.second)});
  return values;
}

std::optional<Type> sema::declaredResultOf(const Type &signature) {
  const Type &result = signature.items.front();
  return result.is(Kind::Ellipsis) ? std::nullopt : std::optional(result);
}

/// How badly the arguments suit a signature; nothing if they cannot.
static std::optional<size_t> conversionCost(const Values &arguments,
                                            const Type &signature) {
  llvm::ArrayRef<Type> parameters =
      llvm::ArrayRef(signature.items).drop_front();
  if (parameters.size() != arguments.size())
    return std::nullopt;
  size_t cost = 0;
  for (auto [argument, parameter] : llvm::zip(arguments, parameters)) {
    ScalarType from = argument.element();
    ScalarType to = parameter.element;
    if (parameter.is(Kind::DType)) {
      if (!argument.type.isScalar() || (from.isComplex() && !to.isComplex()))
        return std::nullopt;
      // One conversion that loses values is worse than any that do not.
      cost += from == to                   ? 0
              : commonType(from, to) == to ? 1
                                           : arguments.size() + 1;
    } else if (!argument.type.isArray() || from != to ||
               argument.rank() != parameter.array.rank ||
               !llvm::is_contained(
                   {argument.type.array.layout, Layout::Strided},
                   parameter.array.layout)) {
      return std::nullopt;
    }
  }
  return cost;
}

/// Converts the arguments to the best of the callee's signatures, and returns
/// the result that it declares.
static std::optional<Type> applySignature(Builder &b, const Function &callee,
                                          Values &arguments) {
  const Type *best = nullptr;
  size_t lowestCost = SIZE_MAX;
  for (const Type &signature : callee.signatures) {
    size_t cost = conversionCost(arguments, signature).value_or(SIZE_MAX);
    if (cost < lowestCost) {
      best = &signature;
      lowestCost = cost;
    }
  }
  if (!best)
    b.fail("signature-mismatch"_diag, "no signature of '", callee.name(),
           "' takes ", b.tuple(arguments).type);
  for (auto [argument, parameter] :
       llvm::zip(arguments, llvm::drop_begin(best->items)))
    if (parameter.is(Kind::DType))
      argument = b.cast(argument, parameter.element).withWeak(false);
  return declaredResultOf(*best);
}

Value Specializer::call(Builder &b, Findings &findings, const Function &callee,
                        const Arguments &arguments) {
  if (!callee.isJitted)
    b.fail("not-a-device-function"_diag, "'", callee.name(),
           "' is a host function; decorate it with @cuda.jit(device=True)");
  Values values = bindWithDefaults(b, callee, arguments);
  std::optional<Type> declaredResult;
  if (!callee.signatures.empty())
    declaredResult = applySignature(b, callee, values);

  // Constants make more instances, so they are kept only if the body turns out
  // to need them, for a shape perhaps.
  Type exact = b.tuple(values).type;
  Type general = exact.withoutConstants();
  const Instance *instance =
      &instantiate(callee, general.items, declaredResult, b.where);
  if (instance->findings.hasErrors() && exact != general)
    instance = &instantiate(callee, exact.items, declaredResult, b.where);

  for (Diagnostic diagnostic : instance->findings.diagnostics) {
    if (constexpr size_t longestChain = 10;
        diagnostic.notes.size() < longestChain)
      diagnostic.notes.push_back(
          {b.where.location(),
           concat("in this call of '", callee.name(), "' with ", general)});
    findings.report(std::move(diagnostic));
  }
  if (instance->findings.hasErrors())
    throw AlreadyReported();
  findings.sharedBuffers.insert(instance->findings.sharedBuffers.begin(),
                                instance->findings.sharedBuffers.end());
  findings.localBytes = std::min<int64_t>(
      findings.localBytes + instance->findings.localBytes, INT32_MAX);

  Values passed;
  for (auto [value, type] : llvm::zip(values, instance->parameters))
    if (type.countRegisters())
      passed.push_back(b.convert(value, type));
  return b.emit(code::Call{instance->code.get()}, passed, instance->result);
}

Value Specializer::call(Builder &b, Findings &findings, Overloads &callee,
                        const Arguments &arguments) {
  std::vector<ValueType> types;
  std::vector<std::string> keywords;
  for (const Value &value : arguments.positional)
    types.push_back(value.type.toValueType());
  for (const auto &[keyword, value] : arguments.keywords) {
    types.push_back(value.type.toValueType());
    keywords.emplace_back(keyword);
  }
  return call(b, findings, callee.choose(types, keywords, b.where), arguments);
}

const Instance &Specializer::instantiate(const Function &function,
                                         std::vector<Type> parameters,
                                         std::optional<Type> declaredResult,
                                         SourceRange use) {
  // The prelude's functions depend on exact rounding.
  bool isLibrary = Prelude::holds(function);
  auto isFast = [](const Function *other) { return other->options.fastmath; };
  bool fastmath =
      !isLibrary && (isFast(&function) || llvm::any_of(callStack, isFast));
  std::vector<const Instance *> &known = byFunction[&function];
  for (const Instance *instance : known)
    if (instance->parameters == parameters &&
        instance->declaredResult == declaredResult &&
        instance->fastmath == fastmath)
      return *instance;

  if (llvm::is_contained(callStack, &function))
    throw Error("recursion"_diag, use,
                concat("'", function.name(),
                       "' calls itself, which is not supported; use a loop"));
  if (callStack.size() >= limits::callDepth ||
      instances.size() >= limits::specializations)
    throw Error(
        "too-many-functions"_diag, use,
        concat("calls may nest ", limits::callDepth, " deep and reach ",
               limits::specializations,
               " functions, counted once for each set of argument types"));

  Instance &instance = instances.emplace_back(Instance{
      &function, std::move(parameters), std::move(declaredResult), fastmath});
  infer(instance, concat(portableName(function.name()), "$", instances.size()),
        Linkage::Internal);
  known.push_back(&instance);
  return instance;
}

void Specializer::infer(Instance &instance, std::string symbol,
                        Linkage linkage) {
  instance.code = std::make_unique<code::Function>(
      code::Function{std::move(symbol), linkage, instance.function->where(),
                     instance.function->options});
  instance.code->options.fastmath = instance.fastmath;
  callStack.push_back(instance.function);
  llvm::scope_exit pop([&] { callStack.pop_back(); });
  FunctionTyper(*this, instance).run();
}

std::string Specializer::sharedBufferName(const Instance &instance,
                                          SourceRange declaration) {
  const char *site = declaration.text().data();
  std::vector<Type> types =
      Type::ofItems(Kind::Tuple, instance.parameters).asNumbaSees().items;
  for (const auto &[otherSite, otherTypes, name] : sharedBuffers)
    if (otherSite == site && otherTypes == types)
      return name;
  std::string name = concat(portableName(instance.function->name()), "$shared",
                            sharedBuffers.size());
  sharedBuffers.emplace_back(site, std::move(types), name);
  return name;
}
