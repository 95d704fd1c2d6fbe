#include "kjit/Sema/Signatures.h"

#include "CompoundTypes.h"
#include "Constants/Libraries.h"
#include "Names/Evaluator.h"
#include "Names/Members.h"
#include "Names/TypeConstructors.h"
#include "kjit/Support/Diagnostics.h"
#include "kjit/Support/Text.h"
#include "kjit/Syntax/Parser.h"

using namespace kjit;
using namespace kjit::sema;
using Kind = Type::Kind;

namespace {

/// The names that a signature's text may use.
class TypeNames : public Resolver {
public:
  std::optional<Type> lookup(std::string_view name, SourceRange use) override {
    if (std::optional<Type> type = knownMember(libraryAt("numba"), name))
      return type;
    if (std::optional<Type> constructor = typeConstructorNamed(name))
      return constructor;
    std::string hint = suggestion(name, names());
    throw Error("bad-signature"_diag, use,
                concat("'", name, "' is not a supported type",
                       hint.empty() ? "; these are " + join(names()) : hint));
  }

  std::vector<std::string> names() const override {
    std::vector<std::string> all{"void"};
    for (ScalarType type : dtype::all)
      all.push_back(type.name());
    return all;
  }
};

} // namespace

static bool isParameterType(const Type &type) {
  return type.is(Kind::DType) || type.is(Kind::ArraySpec) ||
         type.is(Kind::CompoundSpec);
}

/// A tuple of types gives the parameters, and leaves the result open.
static Type checkedSignature(const Type &value, SourceRange where) {
  std::vector<Type> items = value.items();
  if (value.is(Kind::Tuple))
    items.insert(items.begin(), Type::of(Kind::Ellipsis));
  else if (!value.is(Kind::Signature))
    throw Error("bad-signature"_diag, where,
                concat("expected a signature such as void(float32, "
                       "float32[::1]), but this is ",
                       value));
  for (size_t index = 1; index < items.size(); ++index)
    if (items[index].isLibrary("numba.void"))
      items[index] = specOf(ParameterType::of(Compound()));
    else if (!isParameterType(items[index]))
      throw Error("bad-signature"_diag, where,
                  concat("parameter ", index,
                         " of the signature must be a type, not ",
                         items[index]));
  return Type::ofItems(Kind::Signature, std::move(items));
}

static std::unique_ptr<ast::Tree> parseText(std::string_view text) {
  return ast::parseExpression("<signature>", text);
}

static Type evaluateSignature(const std::unique_ptr<ast::Tree> &tree) {
  TypeNames names;
  Type value = evaluateConstant(*tree->expression, names);
  // One type stands for a tuple of one.
  if (isParameterType(value))
    value = Type::ofItems(Kind::Tuple, {value});
  return checkedSignature(value, tree->expression->range);
}

static Type parseAnySignature(std::string_view text) {
  return evaluateSignature(parseText(text));
}

static Signature parameterTypesOf(const Type &signature) {
  Signature parameters;
  for (const Type &item : llvm::ArrayRef(signature.items()).drop_front())
    parameters.push_back(specifiedType(item).value());
  return parameters;
}

DeclaredSignature sema::parseDeclaredSignature(std::string_view text) {
  Type signature = parseAnySignature(text);
  const Type &result = signature.items().front();
  return {parameterTypesOf(signature), result.is(Kind::None)
                                           ? ParameterType::of(Compound())
                                           : specifiedType(result)};
}

Type sema::typeOfSignature(const DeclaredSignature &signature) {
  std::vector<Type> items{Type::of(Kind::Ellipsis)};
  if (signature.result == ParameterType::of(Compound()))
    items[0] = Type();
  else if (signature.result)
    items[0] = specOf(*signature.result);
  for (const ParameterType &parameter : signature.parameters)
    items.push_back(specOf(parameter));
  return checkedItems(Kind::Signature, std::move(items), {});
}

std::vector<Type> sema::signaturesIn(const Type &argument, SourceRange where) {
  if (argument.is(Kind::None))
    return {};
  if (argument.is(Kind::List)) {
    std::vector<Type> all;
    for (const Type &item : argument.items())
      for (Type &signature : signaturesIn(item, where))
        all.push_back(std::move(signature));
    return all;
  }
  if (!argument.is(Kind::String))
    return {checkedSignature(argument, where)};
  try {
    return {parseAnySignature(argument.text())};
  } catch (const Error &error) {
    throw Error("bad-signature"_diag, where,
                "in this signature: " + error.diagnostics().front().message);
  }
}

static Signature toKernelSignature(const Type &signature, SourceRange where) {
  if (isParameterType(signature.items().front()))
    throw Error("bad-signature"_diag, where,
                concat("a kernel returns nothing, so its signature starts with "
                       "void, not ",
                       *specifiedType(signature.items().front())));
  return parameterTypesOf(signature);
}

Signature sema::parseKernelSignature(std::string_view text) {
  std::unique_ptr<ast::Tree> tree = parseText(text);
  return toKernelSignature(evaluateSignature(tree), tree->expression->range);
}

/// Nothing for an annotation that was written for a type checker.
static std::optional<ParameterType> annotatedType(const ast::Arg &parameter,
                                                  Resolver &resolver) {
  if (!parameter.annotation)
    return std::nullopt;
  try {
    Type type = evaluateConstant(*parameter.annotation, resolver);
    if (type.is(Kind::String))
      type = parseAnySignature(concat("(", type.text(), ",)")).items()[1];
    if (isParameterType(type))
      return specifiedType(type);
    std::optional<ScalarType> scalar = asDType(type);
    return scalar ? std::optional(ParameterType{*scalar}) : std::nullopt;
  } catch (const Error &) {
    return std::nullopt;
  }
}

std::vector<Signature> sema::declaredSignatures(const Function &kernel) {
  std::vector<Signature> declared;
  declared.reserve(kernel.signatures.size());
  for (const Type &signature : kernel.signatures)
    declared.push_back(toKernelSignature(signature, kernel.where()));
  if (!declared.empty())
    return declared;

  const ast::Arguments &arguments = *kernel.definition->args;
  Signature annotated;
  for (auto group : {arguments.posonlyargs, arguments.args}) {
    for (const ast::Arg *parameter : group) {
      auto type = annotatedType(*parameter, *kernel.atDefinition);
      if (!type)
        return {};
      annotated.push_back(*type);
    }
  }
  return {annotated};
}
