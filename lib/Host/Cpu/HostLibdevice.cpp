#include "HostLibdevice.h"

#include "SpecialFunctions.h"

#include "kjit/Support/Diagnostics.h"
#include "kjit/Types/Libdevice.h"

#include "llvm/ADT/APFloat.h"

#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>

using namespace kjit;
using I32 = int32_t;
using U32 = uint32_t;
using I64 = int64_t;
using U64 = uint64_t;

template <typename T>
static constexpr ScalarType typeOf{std::is_floating_point_v<T>
                                       ? ScalarType::Kind::Float
                                       : ScalarType::Kind::Signed,
                                   sizeof(T)};

namespace {
struct Table {
  template <typename Lambda>
  void add(const std::string &name, Lambda lambda) {
    addPointer(name, +lambda);
  }

  template <typename Result, typename... Parameters>
  void addPointer(const std::string &name, Result (*host)(Parameters...)) {
    LibdeviceFunction function;
    function.returnsVoid = std::is_void_v<Result>;
    if constexpr (!std::is_void_v<Result>)
      function.results.push_back(typeOf<Result>);
    ((std::is_pointer_v<Parameters> ? function.results : function.parameters)
         .push_back(typeOf<std::remove_pointer_t<Parameters>>),
     ...);
    if (function != libdeviceFunctions().at(name))
      throw InternalError("the host's " + name + " has the wrong types");
    functions[name] = reinterpret_cast<void (*)()>(host);
  }

  std::map<std::string, void (*)()> functions;
};
} // namespace

/// As PTX's `cvt`: it saturates, and NaN gives the top bit but from float32 to
/// 32 bits.
template <typename Integer, typename Float>
static Integer toInteger(Float whole) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(whole))
    return sizeof(Float) == 4 && sizeof(Integer) == 4
               ? 0
               : Integer(U64(1) << (8 * sizeof(Integer) - 1));
  if (whole >= Float(Limits::max()))
    return Limits::max();
  return whole <= Float(Limits::min()) ? Limits::min() : Integer(whole);
}

/// Those with a float64 version, and a float32 one whose name ends in "f".
template <typename F>
static void addMath(Table &t, const std::string &f) {
  using Wide = long double;
  // clang-format off
#define KJIT_1(name, ...) t.add(#name + f, [](F x) -> F { return __VA_ARGS__; });
#define KJIT_2(name) t.add(#name + f, [](F x, F y) { return std::name(x, y); });
#define KJIT_STD(name) KJIT_1(name, std::name(x))
#define KJIT_OWN(name) KJIT_1(name, special::name(x))
  KJIT_STD(acos) KJIT_STD(acosh) KJIT_STD(asin) KJIT_STD(asinh) KJIT_STD(atan)
  KJIT_STD(atanh) KJIT_STD(cbrt) KJIT_STD(ceil) KJIT_STD(cos) KJIT_STD(cosh)
  KJIT_STD(erf) KJIT_STD(erfc) KJIT_STD(exp) KJIT_STD(exp2) KJIT_STD(expm1)
  KJIT_STD(fabs) KJIT_STD(floor) KJIT_STD(lgamma) KJIT_STD(log) KJIT_STD(log10)
  KJIT_STD(log1p) KJIT_STD(log2) KJIT_STD(logb) KJIT_STD(nearbyint)
  KJIT_STD(rint) KJIT_STD(round) KJIT_STD(sin) KJIT_STD(sinh) KJIT_STD(sqrt)
  KJIT_STD(tan) KJIT_STD(tanh) KJIT_STD(tgamma) KJIT_STD(trunc)
  KJIT_OWN(cospi) KJIT_OWN(sinpi) KJIT_OWN(erfinv) KJIT_OWN(erfcinv)
  KJIT_OWN(erfcx) KJIT_OWN(normcdf) KJIT_OWN(normcdfinv)
  KJIT_1(j0, ::j0(x)) KJIT_1(j1, ::j1(x)) KJIT_1(y0, ::y0(x)) KJIT_1(y1, ::y1(x))
  KJIT_1(exp10, ::exp10l(x))
  KJIT_1(rcbrt, 1 / std::cbrt(Wide(x)))
  KJIT_1(rsqrt, 1 / std::sqrt(Wide(x)))
  KJIT_2(atan2) KJIT_2(copysign) KJIT_2(fdim) KJIT_2(fmod) KJIT_2(hypot)
  KJIT_2(nextafter) KJIT_2(pow) KJIT_2(remainder)
#undef KJIT_1
#undef KJIT_2
#undef KJIT_STD
#undef KJIT_OWN
  t.add("fma" + f, [](F x, F y, F z) { return std::fma(x, y, z); });
  // clang-format on
  // A GPU puts -0 below 0.
  t.add("fmin" + f, [](F x, F y) {
    return x == y ? (std::signbit(x) ? x : y) : std::fmin(x, y);
  });
  t.add("fmax" + f, [](F x, F y) {
    return x == y ? (std::signbit(x) ? y : x) : std::fmax(x, y);
  });
  t.add("jn" + f, [](I32 n, F x) -> F { return n < 0 ? NAN : ::jn(n, x); });
  t.add("yn" + f, [](I32 n, F x) -> F { return n < 0 ? NAN : ::yn(n, x); });
  t.add("powi" + f, [](F x, I32 n) -> F { return std::pow(double(x), n); });
  for (const char *name : {"ldexp", "scalbn"})
    t.add(name + f, [](F x, I32 n) { return std::ldexp(x, n); });
  t.add("ilogb" + f,
        [](F x) { return std::isnan(x) ? INT32_MIN : std::ilogb(x); });
  t.add("llrint" + f, [](F x) { return toInteger<I64>(std::rint(x)); });
  t.add("llround" + f, [](F x) { return toInteger<I64>(std::round(x)); });

  t.add("frexp" + f, [](F x, I32 *power) { return std::frexp(x, power); });
  t.add("modf" + f, [](F x, F *whole) { return std::modf(x, whole); });
  t.add("remquo" + f, [](F x, F y, I32 *quotient) {
    *quotient = 0;
    F rest = std::remquo(x, y, quotient);
    *quotient %= 8;
    return rest;
  });
  t.add("sincos" + f, [](F x, F *sine, F *cosine) {
    *sine = std::sin(x);
    *cosine = std::cos(x);
  });
  t.add("sincospi" + f, [](F x, F *sine, F *cosine) {
    *sine = special::sinpi(x);
    *cosine = special::cospi(x);
  });

  std::string letter = f.empty() ? "d" : f;
  t.add("isinf" + letter, [](F x) -> I32 { return std::isinf(x); });
  t.add("isnan" + letter, [](F x) -> I32 { return std::isnan(x); });
  t.add("signbit" + letter, [](F x) -> I32 { return std::signbit(x); });
  t.add(f.empty() ? "isfinited" : "finitef",
        [](F x) -> I32 { return std::isfinite(x); });
}

/// The host has no approximations, so these are the precise functions.
static void addFastMath(Table &t) {
  for (std::string name : {"cosf", "exp10f", "expf", "log10f", "log2f", "logf",
                           "powf", "sincosf", "sinf", "tanf"})
    t.functions["fast_" + name] = t.functions.at(name);
  t.functions["fast_fdividef"] = t.functions.at("fdiv_rn");
  t.functions["frsqrt_rn"] = t.functions.at("rsqrtf");
  t.add("saturatef", [](float x) { return x > 0 ? std::min(x, 1.0F) : 0; });
}

template <typename T>
static T opaque(T value) {
  volatile T copy = value;
  return copy;
}

/// The volatile accesses keep the operation between the two changes of mode.
template <int Mode, typename Operation, typename... Operands>
static auto rounded(Operation operation, Operands... operands) {
  int before = std::fegetround();
  std::fesetround(Mode);
  auto result = opaque(operation(opaque(operands)...));
  std::fesetround(before);
  return result;
}

template <int Mode, typename From, typename To>
static To convert(From value) {
  if constexpr (std::is_integral_v<To>)
    return toInteger<To>(
        rounded<Mode>([](From x) { return std::nearbyint(x); }, value));
  else // Every value fits a long double, so it is rounded once.
    return rounded<Mode>([](long double x) { return To(x); },
                         static_cast<long double>(value));
}

template <int Mode, typename F>
static void addRoundedArithmetic(Table &t, const std::string &mode) {
  std::string p = sizeof(F) == 4 ? "f" : "d";
  t.add(p + "add" + mode,
        [](F x, F y) { return rounded<Mode>(std::plus(), x, y); });
  t.add(p + "mul" + mode,
        [](F x, F y) { return rounded<Mode>(std::multiplies(), x, y); });
  t.add(p + "div" + mode,
        [](F x, F y) { return rounded<Mode>(std::divides(), x, y); });
  t.add(p + "rcp" + mode,
        [](F x) { return rounded<Mode>(std::divides(), F(1), x); });
  t.add(p + "sqrt" + mode,
        [](F x) { return rounded<Mode>([](F a) { return std::sqrt(a); }, x); });
  t.add((p == "f" ? "fmaf" : "fma") + mode, [](F x, F y, F z) {
    return rounded<Mode>([](auto... all) { return std::fma(all...); }, x, y, z);
  });
}

template <int Mode, typename Integer>
static void addRoundedCasts(Table &t, const std::string &name,
                            const std::string &mode) {
  t.addPointer("float2" + name + mode, convert<Mode, float, Integer>);
  t.addPointer("double2" + name + mode, convert<Mode, double, Integer>);
  t.addPointer(name + "2float" + mode, convert<Mode, Integer, float>);
  if (sizeof(Integer) == 8 || Mode == FE_TONEAREST)
    t.addPointer(name + "2double" + mode, convert<Mode, Integer, double>);
}

template <int Mode>
static void addRounded(Table &t, const std::string &mode) {
  addRoundedArithmetic<Mode, float>(t, mode);
  addRoundedArithmetic<Mode, double>(t, mode);
  t.add("fsub" + mode,
        [](float x, float y) { return rounded<Mode>(std::minus(), x, y); });
  t.addPointer("double2float" + mode, convert<Mode, double, float>);
  addRoundedCasts<Mode, I32>(t, "int", mode);
  addRoundedCasts<Mode, U32>(t, "uint", mode);
  addRoundedCasts<Mode, I64>(t, "ll", mode);
  addRoundedCasts<Mode, U64>(t, "ull", mode);
}

static llvm::APFloat converted(llvm::APFloat value,
                               const llvm::fltSemantics &to) {
  bool inexact = false;
  value.convert(to, llvm::RoundingMode::NearestTiesToEven, &inexact);
  return value;
}

static void addBitCasts(Table &t) {
  using llvm::APFloat;
  t.add("float_as_int", [](float x) { return std::bit_cast<I32>(x); });
  t.add("int_as_float", [](I32 x) { return std::bit_cast<float>(x); });
  t.add("double_as_longlong", [](double x) { return std::bit_cast<I64>(x); });
  t.add("longlong_as_double", [](I64 x) { return std::bit_cast<double>(x); });
  t.add("double2hiint",
        [](double x) { return U32(std::bit_cast<U64>(x) >> 32); });
  t.add("double2loint", [](double x) { return U32(std::bit_cast<U64>(x)); });
  t.add("hiloint2double", [](U32 high, U32 low) {
    return std::bit_cast<double>(U64(high) << 32 | low);
  });
  t.add("float2half_rn", [](float x) -> uint16_t {
    constexpr uint16_t gpuNaN = 0x7fff;
    APFloat half = converted(APFloat(x), APFloat::IEEEhalf());
    return half.isNaN() ? gpuNaN : half.bitcastToAPInt().getZExtValue();
  });
  t.add("half2float", [](uint16_t bits) {
    // Generated code does not extend the argument, as C would have.
    APFloat half(APFloat::IEEEhalf(), llvm::APInt(16, opaque(bits)));
    return converted(half, APFloat::IEEEsingle()).convertToFloat();
  });
}

template <typename U>
static void addBitCounts(Table &t, const std::string &ll) {
  t.add("brev" + ll, [](U x) { return llvm::reverseBits(x); });
  t.add("clz" + ll, [](U x) { return std::countl_zero(x); });
  t.add("ffs" + ll, [](U x) { return x ? std::countr_zero(x) + 1 : 0; });
  t.add("popc" + ll, [](U x) { return std::popcount(x); });
  t.add(ll + "abs", [](U x) { return std::min<U>(x, -x); });
}

template <typename Int, typename Long, typename Wide>
static void addIntegers(Table &t, const std::string &u) {
  t.add(u + "min", [](Int x, Int y) { return std::min(x, y); });
  t.add(u + "max", [](Int x, Int y) { return std::max(x, y); });
  t.add(u + "llmin", [](Long x, Long y) { return std::min(x, y); });
  t.add(u + "llmax", [](Long x, Long y) { return std::max(x, y); });
  t.add(u + "hadd", [](Int x, Int y) { return Int((Long(x) + y) >> 1); });
  t.add(u + "rhadd", [](Int x, Int y) { return Int((Long(x) + y + 1) >> 1); });
  t.add(u + "mulhi", [](Int x, Int y) { return Int(Long(x) * y >> 32); });
  t.add(u + "mul64hi", [](Long x, Long y) { return Long(Wide(x) * y >> 64); });
  t.add(u + "mul24", [](U32 x, U32 y) {
    return U32(Int(x << 8) >> 8) * (Int(y << 8) >> 8);
  });
  t.add(u + "sad",
        [](Int x, Int y, U32 z) { return U32(std::abs(I64(x) - y) + z); });
}

static U32 permuteBytes(U32 low, U32 high, U32 selectors) {
  U64 bytes = U64(high) << 32 | low;
  U32 result = 0;
  for (unsigned i = 0; i < 4; ++i)
    result |= U32(uint8_t(bytes >> 8 * (selectors >> 4 * i & 7))) << 8 * i;
  return result;
}

const std::map<std::string, void (*)()> &kjit::hostLibdevice() {
  static const Table table = [] {
    Table t;
    addMath<double>(t, "");
    addMath<float>(t, "f");
    addRounded<FE_TONEAREST>(t, "_rn");
    addRounded<FE_TOWARDZERO>(t, "_rz");
    addRounded<FE_UPWARD>(t, "_ru");
    addRounded<FE_DOWNWARD>(t, "_rd");
    addFastMath(t);
    addBitCasts(t);
    addBitCounts<U32>(t, "");
    addBitCounts<U64>(t, "ll");
    addIntegers<I32, I64, __int128>(t, "");
    addIntegers<U32, U64, unsigned __int128>(t, "u");
    t.addPointer("byte_perm", permuteBytes);
    return t;
  }();
  return table.functions;
}
