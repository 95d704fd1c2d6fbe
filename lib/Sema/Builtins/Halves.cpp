// `cuda.fp16` and `cuda.bf16`: the functions of CUDA's headers for those types,
// built from the language's own operations. Each converts its arguments.

#include "Builtins/Scalars.h"
#include "Values/Casts.h"
#include "Values/Elementary.h"
#include "Values/Operators.h"

#include <cmath>

using namespace kjit;
using namespace kjit::sema;
using enum BinaryKind;
using enum Comparison;

namespace {

using Compute = std::function<Value(Builder &, const Values &)>;

/// One of the two modules.
struct HalfModule {
  void add(const std::string &name, unsigned arity, ScalarType operands,
           const Compute &compute) const {
    table.function(prefix + name, std::array{"a", "a, b", "a, b, c"}[arity - 1],
                   [=](Call &call) {
                     Values x;
                     for (unsigned index = 0; index < arity; ++index)
                       x.push_back(call.b.cast(call.real(index), operands));
                     return compute(call.b, x).withWeak(false);
                   });
  }

  /// `cuda.fp16` has C's name, with underscores; both have it without.
  void addIntrinsic(const std::string &name, unsigned arity,
                    const Compute &compute) const {
    add(name, arity, half, compute);
    if (!half.isBrainFloat)
      add("__" + name, arity, half, compute);
  }

  /// A conversion, by C's names for its two types. `cuda.bf16` also has it by
  /// NumPy's.
  void addConversion(const std::string &fromName, ScalarType from,
                     bool keepsBits, const std::string &toName, ScalarType to,
                     const std::string &suffix, const Compute &compute) const {
    add(concat(half.isBrainFloat ? "" : "__", fromName,
               keepsBits ? "_as_" : "2", toName, suffix),
        1, from, compute);
    if (half.isBrainFloat)
      add(concat(from, keepsBits ? "_as_" : "_to_", to, suffix), 1, from,
          compute);
  }

  BuiltinTable &table;
  std::string prefix;
  ScalarType half;
  std::string nameInC;
};

} // namespace

static Value saturate(Builder &b, const Value &x) {
  return b.binary(Min, b.binary(Max, x, floatAs(0, x.element())),
                  floatAs(1, x.element()));
}

static Value fuse(Builder &b, const Values &x) {
  return b.emit(code::Fma{}, x, Type::ofScalar(x[0].element()));
}

static void addArithmetic(const HalfModule &module) {
  for (const auto &[name, kind] :
       {std::pair<std::string, BinaryKind>("hadd", Add),
        {"hsub", Sub},
        {"hmul", Mul}}) {
    auto plain = [kind](Builder &b, const Values &x) {
      return b.binary(kind, x[0], x[1]);
    };
    module.addIntrinsic(name, 2, plain);
    module.addIntrinsic(name + "_sat", 2, [=](Builder &b, const Values &x) {
      return saturate(b, plain(b, x));
    });
    // The casts keep it from fusing with a neighbour, and LLVM removes them.
    module.addIntrinsic(name + "_rn", 2, [=](Builder &b, const Values &x) {
      return b.cast(plain(b, {b.cast(x[0], dtype::float32),
                              b.cast(x[1], dtype::float32)}),
                    x[0].element());
    });
  }
  module.addIntrinsic("hdiv", 2, [](Builder &b, const Values &x) {
    return b.binary(Div, x[0], x[1]);
  });
  module.addIntrinsic("hneg", 1, [](Builder &b, const Values &x) {
    return b.negateFloat(x[0]);
  });
  module.addIntrinsic("habs", 1, [](Builder &b, const Values &x) {
    return b.math("fabs", x[0]);
  });
  module.addIntrinsic("hfma", 3, fuse);
  module.addIntrinsic("hfma_sat", 3, [](Builder &b, const Values &x) {
    return saturate(b, fuse(b, x));
  });
  module.addIntrinsic("hfma_relu", 3, [](Builder &b, const Values &x) {
    Value sum = fuse(b, x);
    Value zero = floatAs(0, sum.element());
    return b.select(b.compare(Le, sum, zero), zero, sum);
  });
}

static Value areUnordered(Builder &b, const Values &x) {
  Value first = isNaN(b, x[0]);
  return b.binary(Or, first, isNaN(b, x[1]));
}

static void addComparisons(const HalfModule &module) {
  const std::pair<std::string, Comparison> comparisons[] = {
      {"heq", Eq}, {"hne", Ne}, {"hlt", Lt},
      {"hle", Le}, {"hgt", Gt}, {"hge", Ge}};
  for (const auto &[name, comparison] : comparisons) {
    // Beside a NaN the plain one is false, even `hne`, and the other true.
    for (bool ifUnordered : {false, true})
      module.addIntrinsic(name + (ifUnordered ? "u" : ""), 2,
                          [=](Builder &b, const Values &x) {
                            Value holds = b.compare(comparison, x[0], x[1]);
                            if (ifUnordered == (comparison == Ne))
                              return holds;
                            return b.select(areUnordered(b, x),
                                            Value::boolean(ifUnordered), holds);
                          });
  }
  for (const auto &[name, kind] :
       {std::pair<std::string, BinaryKind>("hmin", Min), {"hmax", Max}}) {
    module.addIntrinsic(name, 2, [kind](Builder &b, const Values &x) {
      return b.binary(kind, x[0], x[1]);
    });
    module.addIntrinsic(name + "_nan", 2, [kind](Builder &b, const Values &x) {
      Value extreme = b.binary(kind, x[0], x[1]);
      return b.select(areUnordered(b, x), floatAs(NAN, extreme.element()),
                      extreme);
    });
  }
  module.addIntrinsic(
      "hisnan", 1, [](Builder &b, const Values &x) { return isNaN(b, x[0]); });
  module.addIntrinsic("hisinf", 1, [](Builder &b, const Values &x) {
    Value sign = b.select(hasSignBit(b, x[0]), integerAs(-1, dtype::int32),
                          integerAs(1, dtype::int32));
    return b.select(isInfinite(b, x[0]), sign, integerAs(0, dtype::int32));
  });
}

static void addFunctions(const HalfModule &module) {
  auto define = [&](const std::string &name, const Compute &compute) {
    module.add(name, 1, module.half, compute);
  };
  auto library = [](std::string_view name) {
    return [=](Builder &b, const Values &x) { return b.math(name, x); };
  };
  for (const char *name :
       {"ceil", "cos", "exp", "exp10", "exp2", "floor", "log", "log10", "log2",
        "rint", "sin", "sqrt", "tanh", "trunc"})
    define(concat("h", name), library(name));
  define("htanh_approx", library("tanh"));
  define("hrcp", [](Builder &b, const Values &x) {
    return b.binary(Div, floatAs(1, x[0].element()), x[0]);
  });
  define("hrsqrt", [](Builder &b, const Values &x) {
    Value root = b.math("sqrt", b.cast(x[0], dtype::float32));
    return b.cast(b.binary(Div, floatAs(1, dtype::float32), root),
                  x[0].element());
  });
}

/// Whether `rounded`, the nearest half to `exact`, is below or above it.
static Value isOff(Builder &b, Comparison side, const Value &rounded,
                   const Value &exact) {
  ScalarType type = exact.element();
  Value wide = b.cast(rounded, dtype::float32);
  Value differs = b.compare(side, b.cast(wide, type), exact);
  if (type.isFloat())
    return differs;
  // That cast saturates, and so hides a half beyond the integer's range.
  Value isBeyond =
      side == Gt
          ? b.compare(Ge, wide,
                      floatAs(double(highestOf(type) + 1), dtype::float32))
          : b.compare(Lt, wide,
                      floatAs(double(lowestOf(type)), dtype::float32));
  return b.binary(Or, differs, isBeyond);
}

/// `mode` is CUDA's letter: to nearest, toward zero, down or up.
static Value roundToHalf(Builder &b, const Value &x, ScalarType half,
                         char mode) {
  Value nearest = b.cast(x, half);
  if (mode == 'n')
    return nearest;
  Value goesUp = mode == 'z' ? b.compare(Lt, x, integerAs(0, x.element()))
                             : Value::boolean(mode == 'u');
  Value isBelow = isOff(b, Lt, nearest, x);
  Value isWrong = b.select(goesUp, isBelow, isOff(b, Gt, nearest, x));
  Value toward =
      b.select(goesUp, floatAs(HUGE_VAL, half), floatAs(-HUGE_VAL, half));
  return b.select(isWrong, nextAfter(b, nearest, toward), nearest);
}

static void addConversions(const HalfModule &module) {
  ScalarType half = module.half;
  auto toHalf = [&](const char *name, ScalarType type,
                    const std::string &suffix) {
    char mode = suffix.empty() ? 'n' : suffix.back();
    module.addConversion(name, type, false, module.nameInC, half, suffix,
                         [=](Builder &b, const Values &x) {
                           return roundToHalf(b, x[0], half, mode);
                         });
  };
  auto fromHalf = [&](const char *name, ScalarType type,
                      const std::string &suffix, std::string_view rounding) {
    module.addConversion(module.nameInC, half, false, name, type, suffix,
                         [=](Builder &b, const Values &x) {
                           Value wide = b.cast(x[0], dtype::float32);
                           return type.isFloat()
                                      ? wide
                                      : b.cast(b.math(rounding, wide), type);
                         });
  };
  toHalf("float", dtype::float32, "");
  toHalf("double", dtype::float64, "");
  fromHalf("float", dtype::float32, "", "");
  fromHalf("char", dtype::int8, "_rz", "trunc");
  fromHalf("uchar", dtype::uint8, "_rz", "trunc");
  const std::pair<const char *, ScalarType> integers[] = {
      {"short", dtype::int16}, {"ushort", dtype::uint16},
      {"int", dtype::int32},   {"uint", dtype::uint32},
      {"ll", dtype::int64},    {"ull", dtype::uint64}};
  for (auto [suffix, rounding] : {std::pair("_rn", "rint"),
                                  {"_rz", "trunc"},
                                  {"_rd", "floor"},
                                  {"_ru", "ceil"}}) {
    toHalf("float", dtype::float32, suffix);
    for (auto [name, type] : integers) {
      toHalf(name, type, suffix);
      fromHalf(name, type, suffix, rounding);
    }
  }

  auto as = [](ScalarType type) {
    return [=](Builder &b, const Values &x) { return bitcast(b, x[0], type); };
  };
  for (auto [name, type] : llvm::ArrayRef(integers).take_front(2)) {
    module.addConversion(name, type, true, module.nameInC, half, "", as(half));
    module.addConversion(module.nameInC, half, true, name, type, "", as(type));
  }
}

void sema::addHalfBuiltins(BuiltinTable &table) {
  for (const HalfModule &module :
       {HalfModule{table, "numba.cuda.fp16.", dtype::float16, "half"},
        HalfModule{table, "numba.cuda.bf16.", dtype::bfloat16, "bfloat16"}}) {
    addArithmetic(module);
    addComparisons(module);
    addFunctions(module);
    addConversions(module);
  }
}
