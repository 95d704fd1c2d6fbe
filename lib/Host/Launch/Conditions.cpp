#include "kjit/Host/Launch/Parameters.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>

using namespace kjit;
using Step = LaunchConditions::Step;

static std::optional<int64_t> numberOf(const Argument &argument) {
  const auto &number = std::get<Scalar>(argument);
  if (number.type().isUnsigned() && number.asUnsigned() > INT64_MAX)
    return std::nullopt;
  return number.asSigned();
}

bool kjit::hasSmallNumbers(const LaunchConditions &program,
                           std::span<const Argument> arguments) {
  return std::ranges::all_of(program.smallParameters, [&](unsigned index) {
    return llvm::AbsoluteValue(
               numberOf(arguments[index]).value_or(INT64_MAX)) <=
           LaunchFacts::smallCount;
  });
}

static std::optional<int64_t> combine(Step::Kind kind, int64_t one,
                                      int64_t other) {
  using enum Step::Kind;
  int64_t result = 0;
  if (kind == Add || kind == Mul)
    return (kind == Add ? llvm::AddOverflow(one, other, result)
                        : llvm::MulOverflow(one, other, result))
               ? std::nullopt
               : std::optional(result);
  if (kind == FloorDiv)
    return other > 0 ? std::optional(llvm::divideFloorSigned(one, other))
                     : std::nullopt;
  return kind == Min ? std::min(one, other) : std::max(one, other);
}

static std::optional<int64_t> read(const Step &step, const LaunchConfig &config,
                                   std::span<const Argument> arguments) {
  using enum Step::Kind;
  switch (step.kind) {
  case Number:
    return numberOf(arguments[step.first]);
  case Extent:
    return std::get<ArrayView>(arguments[step.first]).shape[step.second];
  case Block:
    return config.block.axes()[step.first];
  case Grid:
    return config.grid.axes()[step.first];
  case SharedBytes:
    return config.sharedBytes;
  default:
    return step.first;
  }
}

uint64_t kjit::findMetConditions(const LaunchConditions &program,
                                 const LaunchConfig &config,
                                 std::span<const Argument> arguments) {
  llvm::SmallVector<int64_t, 128> values;
  values.resize_for_overwrite(program.steps.size());
  int64_t *next = values.data();
  for (const Step &step : program.steps) {
    std::optional<int64_t> value =
        step.takesSteps()
            ? combine(step.kind, values[step.first], values[step.second])
            : read(step, config, arguments);
    if (!value)
      return 0;
    *next++ = *value;
  }
  uint64_t met = LaunchFacts::allConditions;
  for (size_t index = 0; index < program.conditions.size(); ++index)
    if (values[program.conditions[index].step] <
        program.conditions[index].least)
      met &= ~LaunchConditions::bitOf(index);
  return met;
}
