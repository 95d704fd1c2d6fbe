#include "Overloads.h"

#include "Numbers.h"
#include "kjit/Support/Text.h"

using namespace kjit;
using namespace kjit::command;

static bool fits(const Argument &argument, const ParameterType &type) {
  if (const auto *scalar = std::get_if<Scalar>(&argument))
    return !type.isArray() && convert(*scalar, type.element);
  const auto &array = std::get<ArrayView>(argument);
  return type.rank == array.shape.size() && type.element == array.element &&
         array.hasLayout(type.layout);
}

static std::string describe(const Argument &argument) {
  if (const auto *scalar = std::get_if<Scalar>(&argument))
    return concat("the ", scalar->type(), " ", *scalar);
  return concat(typeOf(argument));
}

static std::optional<std::string>
findMismatch(std::span<const Argument> arguments, const Signature &signature) {
  if (arguments.size() != signature.size())
    return concat("it takes ", counted(signature.size(), "argument"), ", not ",
                  arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i)
    if (!fits(arguments[i], signature[i]))
      return concat("argument ", i + 1, " is ", describe(arguments[i]),
                    ", which does not fit ", signature[i]);
  return std::nullopt;
}

static unsigned conversionCost(ScalarType from, ScalarType to) {
  if (from == to)
    return 0;
  bool sameKind = from.kind == to.kind || (from.isInteger() && to.isInteger());
  bool narrows = to.part().bytes < from.part().bytes;
  return (sameKind ? 1 : 3) + narrows;
}

Signature command::chooseSignature(const Program &program,
                                   const std::string &kernel,
                                   std::span<const Argument> arguments) {
  std::vector<Signature> declared = program.declaredSignatures(kernel);
  Signature given = signatureOf(arguments);
  if (declared.empty())
    return given;

  Diagnostic refusal = Diagnostic::error(
      "no-matching-signature"_diag, program.locationOf(kernel),
      concat("the arguments (", join(given), ") fit no signature that '",
             kernel, "' declares"));
  const Signature *best = nullptr;
  unsigned bestCost = 0;
  for (const Signature &signature : declared) {
    if (std::optional<std::string> why = findMismatch(arguments, signature)) {
      refusal.notes.push_back({{}, concat(toString(signature), ": ", *why)});
      continue;
    }
    unsigned cost = 0;
    for (size_t i = 0; i < given.size(); ++i)
      cost += conversionCost(given[i].element, signature[i].element);
    if (!best || cost < bestCost) {
      best = &signature;
      bestCost = cost;
    }
  }
  if (!best)
    throw Error(std::move(refusal));
  return *best;
}
