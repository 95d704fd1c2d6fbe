// Makes instances, and finds the result of one that calls itself.
//
// Such a call is first assumed never to return, so that only the base cases are
// typed. The function is then typed again, assuming the last result, until that
// stops widening.

#include "Inference/LocalLifetimes.h"
#include "Inference/Specializer.h"
#include "kjit/Sema/Limits.h"

#include "llvm/ADT/STLExtras.h"

using namespace kjit;
using namespace kjit::sema;
using Kind = Type::Kind;

bool Instance::awaitsResult() const {
  return !returns && llvm::any_of(findings.assumes, [](const Instance *other) {
    return !other->assumedResult;
  });
}

/// What is plain without typing the body.
static std::optional<Type> obviousResult(const Instance &instance) {
  if (instance.declaredResult && instance.declaredResult->is(Kind::DType))
    return Type::ofScalar(instance.declaredResult->element());
  if (!instance.function->returnsValue() &&
      instance.function->assignedCaptures.empty())
    return Type();
  return std::nullopt;
}

void Specializer::checkDepth(const Function &function, SourceRange use) {
  size_t depth = llvm::count(callStack, &function);
  if (depth == 0)
    runaways.erase(&function);
  // Once it has run away, its other calls must fail at once.
  if (depth >= limits::recursiveInstances)
    runaways.insert(&function);
  if (runaways.contains(&function))
    throw Error("runaway-recursion"_diag, use,
                concat("'", function.name(),
                       "' calls itself with new types or "
                       "constants more than ",
                       limits::recursiveInstances,
                       " times over; keep its arguments' types the same"));
  if (callStack.size() >= limits::callDepth ||
      instances.size() >= limits::specializations)
    throw Error(
        "too-many-functions"_diag, use,
        concat("calls may nest ", limits::callDepth, " deep and reach ",
               limits::specializations,
               " functions, counted once for each set of argument types"));
}

void Specializer::forgetDependents(const Instance &head, size_t first) {
  for (Instance &other : llvm::drop_begin(instances, first))
    if (other.findings.assumes.contains(&head)) {
      llvm::erase(byFunction[other.function], &other);
      other.findings.assumes.clear();
    }
}

void Specializer::inferUntilStable(Instance &instance) {
  size_t first = instances.size();
  std::string symbol =
      concat(portableName(instance.function->name()), "$", first);
  auto refuse = [&](const auto &...parts) {
    instance.findings.report(Diagnostic::error(
        "runaway-recursion"_diag, instance.function->where().location(),
        concat(parts...)));
  };
  instance.assumedResult = obviousResult(instance);
  for (unsigned round = 1;; ++round) {
    infer(instance, symbol, Linkage::Internal);
    if (!instance.isRecursive)
      return;
    instance.findings.assumes.erase(&instance);
    if (!instance.returns || instance.result == instance.assumedResult)
      break;
    if (round == limits::recursiveRounds) {
      refuse("Return type of recursive function does not converge: that of '",
             instance.function->name(),
             "' grows with each call; return one type");
      break;
    }
    forgetDependents(instance, first);
    instance.assumedResult = instance.result.withoutConstants();
    instance.findings = {};
    instance.returns = false;
  }

  if (!instance.assumedResult && !instance.awaitsResult() &&
      !instance.findings.hasErrors())
    refuse("cannot type infer runaway recursion: '", instance.function->name(),
           "' never returns without calling itself; add a base case");
  if (!instance.assumedResult || instance.findings.hasErrors())
    forgetDependents(instance, first);
  else
    closeCycle(instance, first);
}

void Specializer::closeCycle(Instance &head, size_t first) {
  std::vector<Instance *> members{&head};
  for (Instance &other : llvm::drop_begin(instances, first)) {
    Findings &found = other.findings;
    if (!found.assumes.erase(&head))
      continue;
    // It calls the head, and so has all that the head has.
    found.assumes.insert(head.findings.assumes.begin(),
                         head.findings.assumes.end());
    found.sharedBuffers.insert(head.findings.sharedBuffers.begin(),
                               head.findings.sharedBuffers.end());
    found.localBytes = std::max(found.localBytes, head.findings.localBytes);
    members.push_back(&other);
  }
  if (!head.findings.assumes.empty())
    return;
  try {
    for (const Instance *member : members)
      checkLocalLifetimes(*member->code, /*isRecursive=*/true);
  } catch (const Error &error) {
    for (Instance *member : members)
      member->findings.report(error.diagnostics().front());
  }
}
